// Z_SALES_ORDER_LIST, a customer's function that pages by row count and offset and filters by date.
// Z_SALES_ORDER_LIST2 is the same with table types in place of TABLES parameters.

#include <fmt/format.h>

#include "sandbox/content/content.hpp"
#include "sandbox/data/values.hpp"
#include "sandbox/failure.hpp"
#include "sandbox/reader/logged.hpp"
#include "sandbox/system.hpp"

namespace spile::sandbox {
namespace {

std::string make_condition(Invocation& call, const StoredTable& orders) {
  std::string where = "1";
  const auto add = [&](std::string_view name, std::string_view comparison, const std::string& value) {
    const Field& field = orders.field(name);
    const std::string stored = canonicalize(field, value);
    if (stored.empty() || stored == get_initial_value(field)) return;
    where += fmt::format(" AND {} {} {}", orders.column(field), comparison,
                         to_blob_literal(call.system.store.make_sort_key(field, stored)));
  };
  add("ERDAT", ">=", call.text("IV_DATE_FROM"));
  add("ERDAT", "<=", call.text("IV_DATE_TO"));
  add("VKORG", "=", call["IS_FILTER"].text(0, "VKORG"));
  add("NETWR", ">=", call["IS_FILTER"].text(0, "MIN_NETWR"));
  return where;
}

void list_orders(Invocation& call) {
  ReaderCall logged{.function = call.function.name,
                    .table = "VBAK",
                    .condition = fmt::format("{} {}", call.text("IV_DATE_FROM"), call.text("IV_DATE_TO")),
                    .row_count = call.number("IV_ROWCOUNT"),
                    .row_skips = call.number("IV_OFFSET"),
                    .sorted = true};
  run_logged(call, logged, [&](std::int64_t& rows_read, QueryStats& stats) {
    if (logged.row_count < 0 || logged.row_skips < 0) throw make_exception("INVALID_PAGE");
    if (call.number("IV_DATE_TO") > 0 && call.number("IV_DATE_FROM") > call.number("IV_DATE_TO")) {
      return assign(call["RETURN"], 0, {{"TYPE", "E"}, {"MESSAGE", "The period ends before it begins"}});
    }
    const auto orders = call.system.store.get("VBAK");
    const std::string search = call.text("IV_SEARCH");
    const rfc::Rows& types = call["IT_AUART"];
    rfc::Rows& result = call["ET_ORDERS"];
    std::int64_t total = 0;
    const auto list = [&](std::string_view record) {
      const Row row = to_row(*orders, record);
      const auto cell = [&](std::string_view name) {
        return row[orders->index_of(orders->field(name))].value_or("");
      };
      bool listed = types.size() == 0;
      for (std::size_t i = 0; i < types.size(); ++i) listed = listed || types.text(i) == cell("AUART");
      if (!listed || (!search.empty() && !cell("KTEXT").contains(search))) return;
      if (++total <= logged.row_skips || (logged.row_count > 0 && logged.rows_returned == logged.row_count))
        return;
      result.add();
      for (const auto& part : result.layout().components()) {
        if (orders->find(part.name) != nullptr)
          assign(result, logged.rows_returned, {{part.name, cell(part.name)}});
      }
      ++logged.rows_returned;
      rows_read = total;
    };
    call.system.store.select({.table = orders.get(), .where = make_condition(call, *orders)}, stats, list);
    call.set("EV_TOTAL", fmt::to_string(total));
    call.set("EV_MESSAGE", fmt::format("{} of {} orders", logged.rows_returned, total));
  });
}

}  // namespace

void add_order_list(System& system) {
  add_structure(
      system.store, "ZSALES_ORDER",
      "VBELN CHAR10 ~ALPHA 'Sales document; ERDAT DATS 'Created on; ERZET TIMS 'Created at;"
      "AUART CHAR4 'Order type; VKORG CHAR4 'Sales organization; KUNNR CHAR10 ~ALPHA 'Customer;"
      "NETWR CURR15.2 @ZSALES_ORDER-WAERK 'Net value; WAERK CUKY 'Currency; KTEXT CHAR40 'Search term");
  add_structure(system.store, "ZSALES_FILTER", "VKORG CHAR4; MIN_NETWR DEC15.2");
  add_structure(system.store, "ZSALES_TYPE", "AUART CHAR4");
  add_structure(system.store, "BAPIRET1",
                "TYPE CHAR1; ID CHAR20; NUMBER NUMC3; MESSAGE CHAR220; LOG_NO CHAR20; LOG_MSG_NO NUMC6;"
                "MESSAGE_V1 CHAR50; MESSAGE_V2 CHAR50; MESSAGE_V3 CHAR50; MESSAGE_V4 CHAR50");
  const std::string common =
      "I IV_ROWCOUNT SOID-ACCNT; I IV_OFFSET SOID-ACCNT; I IV_DATE_FROM SYST-DATUM; I IV_DATE_TO SYST-DATUM;"
      "I IV_SEARCH SDTI_RESULT-LINE; I IS_FILTER ZSALES_FILTER; E EV_TOTAL SOID-ACCNT;"
      "E EV_MESSAGE SDTI_RESULT-LINE; E RETURN BAPIRET1; X INVALID_PAGE;";
  system.add(Function::declare(system, "Z_SALES_ORDER_LIST", "ZSALES",
                               common + "T IT_AUART ZSALES_TYPE; T ET_ORDERS ZSALES_ORDER", list_orders));
  system.add(Function::declare(
      system, "Z_SALES_ORDER_LIST2", "ZSALES",
      common + "I IT_AUART ZSALES_TYPES; E ET_ORDERS ZSALES_ORDERS; E ET_LOG BAPIRET1_TAB", list_orders));
}

}  // namespace spile::sandbox
