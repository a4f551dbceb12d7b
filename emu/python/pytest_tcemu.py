"""`pytest --tcemu`: tests launch their kernels in the emulator, and fail on its findings.

pytest loads this in every run, so it imports nothing of tcemu until it is asked.
"""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from tcemu import Finding, Report
    from tcemu._journal import Journal

# A GPU raises these as well, so a test may be there to catch them.
_DELIBERATE = ("assertion", "trap")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tcemu", "running GPU kernels in an emulator")
    group.addoption(
        "--tcemu", action="store_true", help="run Triton and Gluon kernels with no GPU, and check them"
    )
    group.addoption("--tcemu-arch", metavar="ARCH", help="the same, for sm_90a (the default) or sm_100a")
    group.addoption(
        "--tcemu-option",
        metavar="NAME[=VALUE]",
        action="append",
        default=[],
        help="the same, with an option of `python -m tcemu`, such as werror, sms=4 or autotune=all",
    )


def _options(given: Any) -> dict[str, Any]:
    options: dict[str, Any] = {"arch": given.tcemu_arch}
    for setting in given.tcemu_option:
        name, _, value = setting.lstrip("-").partition("=")
        if name == "suppress":
            options.setdefault(name, []).append(value)
        elif name in ("record", "suppressions"):
            options[name] = os.path.abspath(value)  # noqa: PTH100 - tests change the working folder
        else:
            options[name.removeprefix("no-")] = value or not name.startswith("no-")
    return options


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Before any conftest.py asks whether there is a GPU."""
    given = early_config.known_args_namespace
    if not (given.tcemu or given.tcemu_arch or given.tcemu_option or "TCEMU_JOURNAL" in os.environ):
        return
    from tcemu import Error, LibraryError, _journal

    try:
        journal = _journal.Journal(_options(given), quiet=True)
    except (Error, LibraryError) as error:
        raise pytest.UsageError(
            f"--tcemu: {error.finding.message if isinstance(error, Error) else error}"
        ) from None
    early_config.add_cleanup(journal.close)
    early_config.pluginmanager.register(Judge(journal), "tcemu-judge")


class Judge:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "tcemu_allow(*ids): findings with these ids do not fail the test")

    def pytest_report_header(self) -> str:
        return f"tcemu: kernels run on an emulated {self._journal.emulation.device.arch}"

    def _judge(self, outcome: Any, allowed: set[str]) -> None:
        """Puts the findings since the last phase in this one's report."""
        news: Report = self._journal.news()
        if not news.findings:
            return
        text = "\n".join(map(str, news.findings))
        has_errors = any(finding.status for finding in news.findings)  # else only `werror` gives a status
        counted: list[Finding] = [
            finding
            for finding in news.findings
            if news.status and (finding.status or not has_errors) and finding.id not in allowed
        ]
        if not counted:
            outcome.sections.append(("tcemu findings", text))
        elif outcome.failed and hasattr(outcome.longrepr, "addsection"):
            outcome.longrepr.addsection("tcemu findings", text)
        elif not (
            outcome.skipped and hasattr(outcome, "wasxfail") and all(one.status < 2 for one in counted)
        ):
            vars(outcome).pop("wasxfail", None)
            outcome.outcome, outcome.longrepr = "failed", text

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> Generator[None, Any, Any]:
        from tcemu import Error

        if call.excinfo and isinstance(call.excinfo.value, Error):
            call.excinfo.value.end_traceback_at_the_call()
        outcome = yield
        allowed = {finding_id for marker in item.iter_markers("tcemu_allow") for finding_id in marker.args}
        self._judge(outcome, (allowed - {"not-modelled"}) | set(_DELIBERATE if outcome.passed else ()))
        return outcome

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, Any]:
        outcome = yield
        self._judge(outcome, set())
        return outcome

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        from tcemu._journal import all_left_out

        if all_left_out(self._journal.total()):
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        from tcemu._journal import summary

        total = self._journal.total()
        terminalreporter.section("tcemu")
        for finding in total.findings:
            terminalreporter.line(finding.headline if finding.status else str(finding))
        terminalreporter.line(summary(total, self._journal.emulation.device.arch))
