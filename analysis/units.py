"""The scene's units, for messages that give a length."""

from dataclasses import dataclass

_MILLIMETRES_PER_INCH = 25.4


@dataclass(frozen=True)
class Units:
    metres_per_unit: float = 1.0
    is_imperial: bool = False

    def text(self, length: float) -> str:
        """A length in Blender units, as one thinks of a dip or a slide: in millimetres or inches."""
        millimetres = 1000 * length * self.metres_per_unit
        if self.is_imperial:
            return f"{millimetres / _MILLIMETRES_PER_INCH:.2f} in"
        if millimetres >= 1000:
            return f"{millimetres / 1000:.2f} m"
        return f"{millimetres:.0f} mm" if millimetres >= 10 else f"{millimetres:.2g} mm"
