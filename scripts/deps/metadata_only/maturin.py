"""The same backend, under the name that another package asks for."""

from mesonpy import prepare_metadata_for_build_wheel

__all__ = ["prepare_metadata_for_build_wheel"]
