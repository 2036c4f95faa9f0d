from tests.read.workspace import reading_worker, workspace

__all__ = ["reading_worker", "workspace"]
