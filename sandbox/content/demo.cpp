// A small firm that sells machine parts. Names and types of fields follow SAP's; the tables have fewer of
// them, and all values are made up.

#include <fmt/format.h>

#include <algorithm>

#include "sandbox/content/content.hpp"
#include "sandbox/content/rules.hpp"
#include "sandbox/content/table_spec.hpp"

namespace spile::sandbox {
namespace {

using TableLevel = TableSpec::Level;

constexpr std::string_view client = "*MANDT CLNT >T000 'Client\n";

constexpr std::string_view customers = R"(
  *KUNNR CHAR10 ~ALPHA =serial:1000 'Customer
  LAND1 CHAR3 >T005 =doc:DE,DE,US,JP,KW 'Country; NAME1 CHAR35 =name 'Name; NAME2 CHAR35 =rare:name 'Name 2
  ORT01 CHAR35 =doc:Köln,München,Duluth,大阪,Al_Ahmadi 'City; PSTLZ CHAR10 =number:5 'Postal code
  REGIO CHAR3 >T005S 'Region; SORTL CHAR10 'Sort field; STRAS CHAR35 =Mill_Lane_4,Am_Hafen_12,Depot_Road_7 'Street
  TELF1 CHAR16 'Telephone; ADRNR CHAR10 ~ALPHA =serial:22000 'Address; ERDAT DATS =date:0 'Created on
  ERNAM CHAR12 =SALES01,SALES02,BATCH 'Created by; KTOKD CHAR4 =0001,0002,CPD 'Account group
  LOEVM CHAR1 $XFELD =rare:X 'Marked for deletion; SPRAS LANG ~ISOLA =doc:D,D,E,J,E 'Language
  UPDAT DATS =changed 'Changed on)";

constexpr std::string_view materials = R"(
  *MATNR CHAR18 ~MATN1 =serial:100000 'Material
  ERSDA DATS =date:0 'Created on; ERNAM CHAR12 =PLANT01,PLANT02,BATCH 'Created by
  LAEDA DATS =changed 'Changed on; AENAM CHAR12 =rare:BATCH 'Changed by; LVORM CHAR1 $XFELD =rare:X 'Marked for deletion
  MTART CHAR4 =FERT,FERT,HALB,ROH,HAWA 'Material type; MBRSH CHAR1 =M 'Industry
  MATKL CHAR9 >T023 =PUMPS,VALVES,SEALS,DRIVES 'Material group; BISMT CHAR18 'Old material number
  MEINS UNIT3 ~CUNIT =ST,ST,KG,M 'Base unit; GROES CHAR32 'Dimensions
  BRGEW QUAN13.3 @MARA-GEWEI =number:3 'Gross weight; NTGEW QUAN13.3 @MARA-GEWEI =number:2 'Net weight
  GEWEI UNIT3 ~CUNIT =KG 'Unit of weight; VOLUM QUAN13.3 @MARA-VOLEH =number:2 'Volume
  VOLEH UNIT3 ~CUNIT =L 'Unit of volume; SPART CHAR2 =01,02 'Division; EAN11 CHAR18 =number:13 'Article number)";

constexpr std::string_view material_texts = R"(
  *MATNR CHAR18 ~MATN1 >MARA =serial:100000 'Material; *SPRAS LANG ~ISOLA =E 'Language
  MAKTX CHAR40 =text 'Material description; MAKTG CHAR40 'Description for searching)";

constexpr std::string_view valuations = R"(
  *MATNR CHAR18 ~MATN1 >MARA =serial:100000 'Material; *BWKEY CHAR4 >T001K =doc:1000,1100,2000,3000,4000 'Valuation area
  *BWTAR CHAR10 'Valuation type; LBKUM QUAN13.3 @MARA-MEINS =number:3 'Valuated stock
  SALK3 CURR13.2 @T001-WAERS =number:6 'Value of the stock; VPRSV CHAR1 $VPRSV =S,V 'Price control
  STPRS CURR11.2 @T001-WAERS =number:3 'Standard price; PEINH DEC5 =1,1,100 'Price unit)";

constexpr std::string_view orders = R"(
  *VBELN CHAR10 ~ALPHA =serial:1 'Sales document
  ERDAT DATS =date:0 'Created on; ERZET TIMS =time 'Created at; ERNAM CHAR12 =doc:SALES01,SALES02,EDI 'Created by
  AUDAT DATS =date:0 'Document date; VBTYP CHAR1 $VBTYP =C 'Document category
  AUART CHAR4 ~AUART >TVAK =TA,TA,TA,RE,KB 'Order type
  AUGRU CHAR3 'Order reason; LIFSK CHAR2 =rare:01 'Delivery block; FAKSK CHAR2 'Billing block
  NETWR CURR15.2 @VBAK-WAERK =number:6 'Net value; WAERK CUKY >TCURC =doc:EUR,EUR,USD,JPY,KWD 'Currency
  VKORG CHAR4 =doc:1000,1000,2000,3000,4000 'Sales organization; VTWEG CHAR2 =10,20 'Distribution channel
  SPART CHAR2 =01,02 'Division; KNUMV CHAR10 =serial:5001 'Pricing document; VDATU DATS =date:30 'Requested delivery date
  AWAHR NUMC3 =100 'Order probability; KTEXT CHAR40 =text 'Search term; BSTNK CHAR20 =number:8 'Purchase order
  KUNNR CHAR10 ~ALPHA >KNA1 =party:1000:{customers} 'Sold-to party; AEDAT DATS =changed 'Changed on
  BUKRS_VF CHAR4 >T001 =doc:1000,1000,2000,3000,4000 'Billing company code
  UPD_TMSTMP DEC21.7 :TIMESTAMPL =stamp 'Time stamp of the last change)";

constexpr std::string_view order_items = R"(
  *VBELN CHAR10 ~ALPHA >VBAK =serial:1 'Sales document; *POSNR NUMC6 =item:10 'Item
  MATNR CHAR18 ~MATN1 >MARA =ref:100000:{materials} 'Material; CHARG CHAR10 =rare:number:7 'Batch
  MATKL CHAR9 >T023 =PUMPS,VALVES,SEALS,DRIVES 'Material group; ARKTX CHAR40 =text 'Item text
  NETWR CURR15.2 @VBAP-WAERK =number:5 'Net value; WAERK CUKY >TCURC =doc:EUR,EUR,USD,JPY,KWD 'Currency
  KWMENG QUAN15.3 @VBAP-VRKME =1,2,5,10,12.5,40,250 'Order quantity; VRKME UNIT3 ~CUNIT =ST,ST,KG,M 'Sales unit
  PSTYV CHAR4 >TVPT =TAN,TAN,TANN,TAS 'Item category
  UEPOS NUMC6 'Higher-level item; ABGRU CHAR2 =rare:03 'Reason for rejection
  MEINS UNIT3 ~CUNIT =ST 'Base unit; UMVKZ,UMVKN DEC5 =1 'Conversion factor
  UEBTO DEC3.1 =0,0,5,10,25 'Tolerance for overdelivery; SPART CHAR2 =01,02 'Division
  BRGEW QUAN15.3 @VBAP-GEWEI =number:3 'Gross weight; NTGEW QUAN15.3 @VBAP-GEWEI =number:2 'Net weight
  GEWEI UNIT3 ~CUNIT =KG 'Unit of weight; WERKS CHAR4 =doc:1000,1100,2000,3000,4000 'Plant
  LGORT CHAR4 =0001,0002 'Storage location; VSTEL CHAR4 =doc:1000,1100,2000,3000,4000 'Shipping point
  ERDAT DATS =date:0 'Created on; ERNAM CHAR12 =doc:SALES01,SALES02,EDI 'Created by; ERZET TIMS =time 'Created at
  NETPR CURR11.2 @VBAP-WAERK =number:3 'Net price; KPEIN DEC5 =1,1,100 'Pricing unit
  WAVWR CURR13.2 @VBAP-WAERK =number:4 'Cost; MWSBP CURR13.2 @VBAP-WAERK =number:3 'Tax amount
  AEDAT DATS =changed 'Changed on; PRCTR CHAR10 ~ALPHA =ref:1000:8 'Profit center)";

constexpr std::string_view document_key = R"(
  *BUKRS CHAR4 >T001 =doc:1000,1000,2000,3000,4000 'Company code
  *BELNR CHAR10 ~ALPHA =ranges:100000000:1800000000:5100000000 'Document number; *GJAHR NUMC4 ~GJAHR =year 'Fiscal year
)";

constexpr std::string_view documents = R"(
  BLART CHAR2 =SA,DR,DZ,KR,RV 'Document type; BLDAT DATS =date:0 'Document date; BUDAT DATS =date:0 'Posting date
  MONAT NUMC2 =month 'Period; CPUDT DATS =date:0 'Entered on; CPUTM TIMS =time 'Entered at
  AEDAT DATS =changed 'Changed on; UPDDT DATS =rare:changed 'Updated on; WWERT DATS =date:0 'Translation date
  USNAM CHAR12 =LEDGER01,LEDGER02,BATCH 'User; TCODE CHAR20 =FB01,FB60,F-28,VF01 'Transaction
  XBLNR CHAR16 =number:9 'Reference; STBLG CHAR10 ~ALPHA 'Reversed by; STJAH NUMC4 'Year of the reversal
  BKTXT CHAR25 =text 'Header text; WAERS CUKY >TCURC =doc:EUR,EUR,USD,JPY,KWD 'Currency
  KURSF DEC9.5 =0,1,-1.2414,3.075 'Exchange rate; BSTAT CHAR1 'Status; AWTYP CHAR5 =BKPF,VBRK 'Reference procedure
  AWKEY CHAR20 =number:12 'Reference key; HWAER CUKY >TCURC =doc:EUR,EUR,USD,JPY,KWD 'Local currency)";

constexpr std::string_view document_items = R"(
  *BUZEI NUMC3 =item:1 'Line item; AUGDT DATS =changed 'Cleared on; AUGBL CHAR10 ~ALPHA 'Clearing document
  BSCHL CHAR2 =turn:40,50 'Posting key; KOART CHAR1 $KOART =S,S,D,K 'Account type; UMSKZ CHAR1 'Special ledger indicator
  SHKZG CHAR1 $SHKZG =turn:S,H 'Debit or credit; GSBER CHAR4 'Business area; MWSKZ CHAR2 =,A1,V1 'Tax code
  DMBTR CURR13.2 @T001-WAERS =pair:6 'Amount in local currency
  WRBTR CURR13.2 @BKPF-WAERS =pair:6 'Amount in document currency
  PSWBT CURR13.2 @BSEG-PSWSL =pair:6 'Amount in the ledger; PSWSL CUKY >TCURC =doc:EUR,EUR,USD,JPY,KWD 'Ledger currency
  MWSTS CURR13.2 @T001-WAERS =rare:number:4 'Tax in local currency; KURSR DEC9.5 'Hedged exchange rate
  VALUT DATS =date:3 'Value date; ZUONR CHAR18 =number:8 'Assignment; SGTXT CHAR50 =text 'Item text
  KOKRS CHAR4 =1000 'Controlling area; KOSTL CHAR10 ~ALPHA =ref:4100:20 'Cost center; AUFNR CHAR12 ~ALPHA 'Order
  VBELN CHAR10 ~ALPHA 'Billing document; HKONT CHAR10 ~ALPHA =ref:400000:60 'Ledger account
  KUNNR CHAR10 ~ALPHA >KNA1 =party:1000:{customers} 'Customer; LIFNR CHAR10 ~ALPHA 'Vendor
  ZFBDT DATS =date:0 'Baseline date; ZTERM CHAR4 =,0001,0030 'Terms of payment; ZBD1T DEC3 =0,14,30 'Days for discount
  ZBD1P DEC5.3 =0,2,3 'Discount rate; MATNR CHAR18 ~MATN1 >MARA =rare:ref:100000:{materials} 'Material
  WERKS CHAR4 'Plant; MENGE QUAN13.3 @BSEG-MEINS =rare:number:3 'Quantity; MEINS UNIT3 ~CUNIT =ST 'Unit
  PRCTR CHAR10 ~ALPHA =ref:1000:8 'Profit center
)";

constexpr std::string_view change_key = R"(
  *MANDANT CLNT >T000 'Client; *OBJECTCLAS CHAR15 =VERKBELEG 'Object class
  *OBJECTID CHAR90 =serial:1+ 'Object; *CHANGENR CHAR10 ~ALPHA =serial:1 'Change document
)";

constexpr std::string_view changes = R"(
  USERNAME CHAR12 =SALES01,SALES02 'User; UDATE DATS =date:0 'Changed on; UTIME TIMS =time 'Changed at
  TCODE CHAR20 =VA02 'Transaction; PLANCHNGNR CHAR12 'Planned change; ACT_CHNGNO CHAR10 'Resulting change
  WAS_PLANND CHAR1 'Was planned; CHANGE_IND CHAR1 =U 'Kind of change; LANGU LANG =E 'Language; VERSION CHAR3 'Version)";

constexpr std::string_view change_items = R"(
  *TABNAME CHAR30 =VBAK 'Table; *TABKEY CHAR70 ={client}+serial:1 'Key of the changed row
  *FNAME CHAR30 =KTEXT 'Field; *CHNGIND CHAR1 =U 'Kind of change; TEXT_CASE CHAR1 =1 'Kind of value
  UNIT_OLD,UNIT_NEW UNIT3 'Unit; CUKY_OLD,CUKY_NEW CUKY 'Currency
  VALUE_NEW CHAR254 =text 'New value; VALUE_OLD CHAR254 =text 'Old value)";

/// Brings BSEG to the 371 fields, 83 amounts and 2,800 characters or so of a real one. As there, most stay
/// initial.
std::string make_customer_fields() {
  static constexpr std::string_view kinds[][2] = {
      {"ZZAMT", "CURR13.2 @T001-WAERS"}, {"ZZFLG", "CHAR1"}, {"ZZREF", "CHAR10"}, {"ZZCOD", "CHAR7"},
      {"ZZAMT", "CURR13.2 @BKPF-WAERS"}, {"ZZIND", "CHAR1"}, {"ZZNUM", "NUMC6"},  {"ZZDAT", "DATS"}};
  std::string fields;
  for (int i = 0; i < 333; ++i) {
    const auto& [name, type] = kinds[i < 316 ? i % 8 : 2];
    fields += fmt::format("{}{:03} {} {} 'Customer field {}\n", name, i + 1, type,
                          i % 64 == 0 ? "=rare:number:4" : "", i + 1);
  }
  return fields;
}

}  // namespace

void add_demo_tables(Store& store) {
  const Settings& settings = store.settings();
  const std::int64_t items = settings.demo_rows, headers = count_documents(items);
  const std::int64_t customer_count = std::max<std::int64_t>(items / 50, 1),
                     material_count = std::max<std::int64_t>(items / 10, 1);
  const auto table = [&](std::string_view name, std::string_view description, const auto&... fields) {
    return TableSpec(
        name, description,
        fmt::format(fmt::runtime((std::string(fields) + ...)), fmt::arg("customers", customer_count),
                    fmt::arg("materials", material_count), fmt::arg("client", settings.client)));
  };
  table("KNA1", "Customers", client, customers).define(store, customer_count);
  table("MARA", "Materials", client, materials)
      .define(store, material_count, TableLevel::Documents, {.indexes = {{"MTART"}}});
  table("MAKT", "Material descriptions", client, material_texts).define(store, material_count);
  table("MBEW", "Material valuation", client, valuations).define(store, material_count);
  table("T001K", "Valuation areas", client, "*BWKEY CHAR4 'Valuation area; BUKRS CHAR4 >T001 'Company code")
      .define(store, "1000|1000;1100|1000;2000|2000;3000|3000;4000|4000");
  table("VBAK", "Sales document: header", client, orders)
      .define(store, headers, TableLevel::Documents, {.indexes = {{"ERDAT"}}});
  table("VBAP", "Sales document: items", client, order_items).define(store, items, TableLevel::Items);
  table("BKPF", "Accounting document: header", client, document_key, documents)
      .define(store, headers, TableLevel::Documents, {.indexes = {{"BUKRS", "BUDAT"}, {"BUKRS", "CPUDT"}}});
  table("CDHDR", "Change document: header", change_key, changes).define(store, headers / 5);

  // Before S/4HANA these two are cluster tables.
  const bool clustered = settings.profile == Profile::Classic;
  TableSpec segments = table("BSEG", "Accounting document: items", client, document_key, document_items,
                             make_customer_fields());
  TableSpec positions = table("CDPOS", "Change document: items", change_key, change_items);
  if (clustered) segments.table.kind = positions.table.kind = "CLUSTER";
  segments.define(store, items, TableLevel::Items, {.physical_key = clustered ? 4 : 0});
  positions.define(store, headers / 5, TableLevel::Documents, {.physical_key = clustered ? 4 : 0});

  table("T001", "Company codes", client,
        "*BUKRS CHAR4 'Company code; BUTXT CHAR25 'Name; ORT01 CHAR25 'City; LAND1 CHAR3 'Country;"
        "WAERS CUKY >TCURC 'Currency; SPRAS LANG ~ISOLA 'Language; KTOPL CHAR4 'Chart of accounts;"
        "PERIV CHAR2 'Fiscal year variant")
      .define(store,
              "1000|Sandbox Maschinenbau AG|Köln|DE|EUR|D|INT|K4;2000|Sandbox Machines "
              "Inc.|Duluth|US|USD|E|INT|K4;"
              "3000|サンドボックス機械|大阪|JP|JPY|J|INT|K4;4000|Sandbox Gulf WLL|Al Ahmadi|KW|KWD|E|INT|K4");
}

void add_basis_tables(Store& store) {
  const std::string& logon_client = store.settings().client;
  TableSpec("T000", "Clients",
            "*MANDT CLNT 'Client; MTEXT CHAR25 'Name; ORT01 CHAR25 'City; MWAER CUKY 'Currency;"
            "CCCATEGORY CHAR1 'Role; CHANGEUSER CHAR12 'Changed by; CHANGEDATE DATS 'Changed on;"
            "LOGSYS CHAR10 'Logical system")
      .define(store, fmt::format("{}|Reference|Köln|EUR|S;{}|Sandbox|Köln|EUR|T|DEMO|20240326|SBXCLNT{}",
                                 logon_client == "000" ? "001" : "000", logon_client, logon_client));
  TableSpec("TCURX", "Decimal places of currencies", "*CURRKEY CUKY 'Currency; CURRDEC INT1 'Decimal places")
      .define(store, "BHD|3;CLP|0;ISK|0;JPY|0;KRW|0;KWD|3;TND|3;USDN|5;VND|0");
  TableSpec(
      "T006A", "Units of measure by language",
      fmt::format("{}*SPRAS LANG ~ISOLA 'Language; *MSEHI UNIT3 ~CUNIT 'Unit; MSEH3 CHAR3 'Commercial unit",
                  client))
      .define(store, "D|KG|KG;D|L|L;D|M|M;D|ST|ST;E|KG|KG;E|L|L;E|M|M;E|ST|PC");
  TableSpec("TAUUM", "Order types by language",
            fmt::format("{}*SPRAS LANG ~ISOLA 'Language; *AUART CHAR4 'Order type; AUART_SPR CHAR4 'Shown as",
                        client))
      .define(store, "E|KB|CF;E|TA|OR");
  TableSpec("CVERS", "Software components", "*COMPONENT CHAR30 'Component; RELEASE CHAR10 'Release")
      .define(store, store.settings().profile == Profile::Classic ? "SAP_APPL|606;SAP_BASIS|731"
                                                                  : "S4CORE|108;SAP_BASIS|758");
  TableSpec("TCDOB", "Change document classes", "*OBJECT CHAR15 'Class; *TABNAME CHAR30 'Table")
      .define(store, "BELEG|BKPF;DEBI|KNA1;EINKBELEG|EKKO;KRED|LFA1;MATERIAL|MARA;VERKBELEG|VBAK");
  TableSpec("TCURC", "Currency codes",
            fmt::format("{}*WAERS CUKY 'Currency; ISOCD CHAR3 'ISO code; ALTWR CHAR3 'Numeric code;"
                        "GDATU DATS 'Valid until; XPRIMARY CHAR1 'Primary for its ISO code",
                        client))
      .define(
          store,
          "BHD|BHD|048;CHF|CHF|756;CLP|CLP|152;EUR|EUR|978;GBP|GBP|826;ISK|ISK|352;JPY|JPY|392;KRW|KRW|410;"
          "KWD|KWD|414;TND|TND|788;USD|USD|840|00000000|X;USDN|USD|840;VND|VND|704");
}

}  // namespace spile::sandbox
