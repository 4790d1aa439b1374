"""Draws the fields of the table, and normalizes their values so that any target's cells can be compared."""

import datetime as dt
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

BAD_DATE = "20250231"
TEXT, INTEGER, DOUBLE = "VARCHAR(40)", "BIGINT", "DOUBLE PRECISION"
NARROW_DECIMAL = "NUMERIC(15,2)"
PACKED_TIMESTAMP = "DEC 15 data_element=TIMESTAMP"


def normalize_text(value):
    return value


@lru_cache(typed=True, maxsize=4096)
def normalize_number(value):
    return None if value in (None, "") else Decimal(str(value))


@lru_cache(typed=True, maxsize=4096)
def normalize_timestamp(value):
    """20 digits, down to microseconds. None for the initial value, which a key column holds as 0001-01-01."""
    digits = re.sub(r"\+00.*|\D", "", str(value or "")).ljust(20, "0")[:20]
    return None if digits[:8] in ("00000000", "00010101") else digits


def normalize_time(value):
    if isinstance(value, dt.timedelta):
        value = (dt.datetime.min + value).time()
    return None if value is None else int(re.sub(r"\..*|:", "", str(value)))


def normalize_bytes(value):
    return value and (bytes.fromhex(value) if isinstance(value, str) else bytes(value))


def normalize_flag(value):
    return value in ("X", 1, "1")


COLUMN_NORMALIZERS = {
    INTEGER: normalize_number,
    DOUBLE: normalize_number,
    NARROW_DECIMAL: normalize_number,
    "DATE": normalize_timestamp,
    "TIMESTAMP": normalize_timestamp,
    "BOOLEAN": normalize_flag,
}


@dataclass(frozen=True)
class Field:
    definition: str  # as Workspace.create_table() takes it, without the name
    normalizer: Callable
    values: tuple  # in SAP's stored format
    column_types: tuple  # that an existing table may have for it
    column_type: str | None = None  # None if Spile creates the column

    @property
    def sap_type(self):
        return self.definition.split()[0]

    @property
    def is_lossy(self):
        """Whether two stored values can be equal in the target."""
        is_parsed_text = self.sap_type == "CHAR" and self.column_type not in (None, TEXT, "BOOLEAN")
        return is_parsed_text or self.sap_type == "UTCLONG"

    def normalize(self, value):
        """Takes a stored value or a cell of the target."""
        if self.normalizer in (normalize_text, normalize_number):
            return COLUMN_NORMALIZERS.get(self.column_type, self.normalizer)(value)
        return self.normalizer(value)


DAYS = ("20260105", "20260131", "20260201", "20260315", "20260420")
UTC_TIMES = tuple(f"{day[:4]}-{day[4:6]}-{day[6:]} 23:59:59.9999997" for day in DAYS)
DATE = Field("DATS 8", normalize_timestamp, ("00000000", *DAYS), ("DATE", TEXT, INTEGER, "TIMESTAMP"))
UTCLONG = Field("UTCLONG 27", normalize_timestamp, UTC_TIMES, ("TIMESTAMP", TEXT))
DAY_FIELDS = [
    DATE,
    UTCLONG,
    Field("NUMC 8", normalize_text, DATE.values, ("DATE", INTEGER, TEXT)),
    Field("CHAR 8", normalize_text, DAYS, ("DATE", INTEGER, TEXT)),
    Field("DEC 15", normalize_number, ("0", *(day + "235959" for day in DAYS)), ("TIMESTAMP", INTEGER)),
    Field(PACKED_TIMESTAMP, normalize_timestamp, tuple(day + "235959" for day in DAYS), ("TIMESTAMP",)),
]
# No two values of one of these are equal in any of its column types.
KEY_FIELDS = [
    *DAY_FIELDS,
    Field("NUMC 3", normalize_text, ("000", "001", "010", "100"), (INTEGER, DOUBLE, NARROW_DECIMAL, TEXT)),
    Field("CHAR 4", normalize_text, ("0001", "+2", "3", "1000"), (INTEGER, DOUBLE, NARROW_DECIMAL, TEXT)),
    # These differ in MySQL's default collation too, which takes Ä for A.
    Field("CHAR 3", normalize_text, ("A", "A'B", "b", "Ö"), (TEXT,)),
    Field("INT4 10", normalize_number, ("-7", "0", "12"), (INTEGER, TEXT, DOUBLE)),
    Field("DEC 5,2", normalize_number, ("-1.50", "0.00", "0.10", "20.00"), (DOUBLE, TEXT, NARROW_DECIMAL)),
    Field("TIMS 6", normalize_time, ("000000", "000130", "091615", "235959"), ("TIME", INTEGER, TEXT)),
    Field("RAW 2", normalize_bytes, ("0000", "00FF", "AB00"), (TEXT,)),
]
LOSSY_FIELDS = [
    Field("CHAR 4", normalize_text, ("", "10", "0010", "0020", "1000"), (INTEGER, DOUBLE)),
    Field("CHAR 10", normalize_text, ("", "00000000", "20260105", "2026-01-05", "20260201"), ("DATE",)),
    Field("CHAR 1", normalize_text, ("", "X"), ("BOOLEAN",)),
    replace(UTCLONG, values=(*UTC_TIMES[:2], UTC_TIMES[0][:-1] + "0")),
]
ID_FIELDS = [
    Field(definition, normalize_text, (), (TEXT, INTEGER))
    for definition in ("NUMC 6", "NUMC 6", "CHAR 6", "CHAR 6 conversion_exit=ALPHA")
]
NEW_FIELD = Field("CHAR 4", normalize_text, ("", "new"), (TEXT,))
CURRENCY_TEXTS = {"EUR": "Euro", "JPY": "Yen"}
KEY_NAMES = ("MANDT", "ID", "POS")


def draw_fields(generator, has_existing_table):
    """ID is also the key of the header table, BUDAT is for date windows, and each write changes SERIAL."""
    amounts = ("0.00", "-1.25", "25.00", "1234.50", "99999999.99")
    fields = {
        "MANDT": Field("CLNT 3", normalize_text, (), (TEXT, INTEGER)),
        "ID": generator.choice(ID_FIELDS),
        "POS": generator.choice([*KEY_FIELDS, UTCLONG, UTCLONG]),
        "SERIAL": Field("INT4 10", normalize_number, (), (INTEGER,)),
        "ERDAT": replace(DATE, values=()),
        "AEDAT": replace(DATE, values=()),
        "BUDAT": generator.choice(DAY_FIELDS),
        "GRP": generator.choice(generator.choice([KEY_FIELDS, LOSSY_FIELDS])),
        "DUE": DATE,
        "NETWR": Field(
            "CURR 13,2 ref_table=ZT ref_field=WAERK",
            normalize_number,
            amounts,
            (DOUBLE, NARROW_DECIMAL, "NUMERIC(18,5)", TEXT),
        ),
        "WAERK": Field("CUKY 5 check_table=TCURC", normalize_text, ("EUR", "EUR", "JPY", "KWD"), (TEXT,)),
        "NAME1": Field("CHAR 9", normalize_text, ("", "Müller", 'a,"b"', "NULL"), (TEXT,)),
    }
    if not has_existing_table:
        return fields
    return {
        name: replace(field, column_type=generator.choice(field.column_types))
        for name, field in fields.items()
    }
