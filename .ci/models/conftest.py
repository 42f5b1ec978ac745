from tests.support.steady import ample_time, handed_over  # noqa: F401
