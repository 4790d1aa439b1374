"""The logger `spile`. The compiled module sends it the library's log."""

import sys


def is_debug_enabled() -> bool:
    # A program that has not imported logging has configured none, and is spared the import.
    if "logging" not in sys.modules:
        return False
    import logging

    return logging.getLogger("spile").isEnabledFor(logging.DEBUG)


def log_debug(line: str) -> None:
    import logging

    logging.getLogger("spile").debug(line)


def log_info(text: str) -> None:
    if "logging" in sys.modules:
        import logging

        logging.getLogger("spile").info(text)
