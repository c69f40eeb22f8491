"""The ways in which a character comes from another file. Each returns the one in the scene."""

import bpy


def linked(path, name):
    with bpy.data.libraries.load(str(path), link=True) as (_, wanted):
        wanted.objects = [name]
    return wanted.objects[0]


def overridden(path, name):
    override = linked(path, name).override_create()
    bpy.context.scene.collection.objects.link(override)
    return override


def overridden_whole(path, name):
    """With all that it depends on, as Object > Library Override > Make does."""
    context = bpy.context
    return linked(path, name).override_hierarchy_create(context.scene, context.view_layer, do_fully_editable=True)


def appended(path, name):
    known = set(bpy.data.objects)
    bpy.ops.wm.append(directory=f"{path}/Object/", filename=name)
    arrivals = (obj for obj in bpy.context.scene.objects if obj not in known and obj.type == "ARMATURE")
    return next(obj for obj in arrivals if not obj.get("footfall_role"))
