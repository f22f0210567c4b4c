"""What sgfscan raises. Faults in single records are not raised: see `problems`."""


class SgfscanError(Exception):
    """Base of every error whose message is meant for the user."""


class InputError(SgfscanError, ValueError):
    """An argument, option or `check` request is wrong. Exit status 2."""


class ScanError(SgfscanError):
    """A scan could not start or finish, or read nothing. Exit status 1."""


class ResumableError(ScanError):
    """A scan failed in a way that keeps its finished shards. Its message gains how to go on."""


class ReportError(SgfscanError):
    """A report is missing, unfinished, or cannot answer the question. Exit status 1."""


class ReportChanged(ReportError):
    """A scan published while the report was being read. Opening it again gives the new one."""


class SkippedRecordWarning(UserWarning):
    """Records were passed over, since they could not be read or are not fit for the purpose."""
