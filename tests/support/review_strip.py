"""A review's strip alone, without the loop that takes most of a review's time."""

from footfall.review import layout
from footfall.scene.review.render_stride import shooting
from footfall.scene.review.text_outlines import outline


def strip_of(armature, take, view="SIDE", size=320, render=True):
    if not render:
        camera = take.camera(view, size)
        return layout.strip(take, [layout.skeleton_panel(take, camera, i, outline) for i in take.panels], [], outline)
    with shooting(armature, take, view, size) as shoot:
        return layout.strip(take, [*map(shoot.skeleton, take.panels)], [*map(shoot.render, take.panels)], outline)
