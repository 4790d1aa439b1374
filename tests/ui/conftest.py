from server.server_fixture import start_server  # noqa: F401
from ui.ui_fixture import browser, open_page, start_ui  # noqa: F401
