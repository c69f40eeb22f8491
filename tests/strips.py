"""A review's strip alone, without the loop that takes most of a review's time."""

from footfall.review import panels
from footfall.scene.filming import shooting
from footfall.scene.lettering import outline


def strip_of(armature, take, view="SIDE", size=320, render=True):
    if not render:
        camera = take.camera(view, size)
        return panels.strip(take, [panels.skeleton_panel(take, camera, i, outline) for i in take.panels], [], outline)
    with shooting(armature, take, view, size) as shoot:
        return panels.strip(take, [*map(shoot.skeleton, take.panels)], [*map(shoot.render, take.panels)], outline)
