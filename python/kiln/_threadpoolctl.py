"""Shows the CPU's threads to threadpoolctl, so that its limits hold for Kiln as they do for OpenMP."""

from threadpoolctl import LibController, register  # type: ignore[import-untyped]

from kiln import _core


class Controller(LibController):  # type: ignore[misc]
    """The pool of threads in libkiln."""

    user_api = internal_api = "kiln"
    filename_prefixes = ("libkiln",)
    check_symbols = ("kn_set_num_threads",)

    def set_additional_attributes(self) -> None:
        """Finish queued work, during which OpenBLAS would report Kiln's setting and not the program's."""
        _core.synchronize("cpu")

    def get_num_threads(self) -> int:
        """Give the limit."""
        return _core.get_num_threads()

    def set_num_threads(self, num_threads: int) -> None:
        """Set the limit."""
        _core.set_num_threads(num_threads)

    def get_version(self) -> str:
        """Give the library's version."""
        return _core.version


register(Controller)
