"""Every public estimator, as `punchcut.<name>`."""

__all__: list[str] = []
