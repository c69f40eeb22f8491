"""What detection can be unsure of, and how the user settles it."""

FACING = "Nothing shows clearly which way the body faces. If it walks backwards, press Turn Around in the Rig panel"
HEAD = "No head was found, so it will not be steadied. If there is one, set Head in the Rig panel"
ARMS = "No arms were found, so none will swing. If there are any, add them under Arms in the Rig panel"
FEET = "A leg has no foot bone, so it stands on the end of its last bone. If it has one, set Foot in the Rig panel"
UNEQUAL_LEGS = "The left and right legs have different numbers of bones. Check them under Legs in the Rig panel"
MORE_LEGS = (
    "More limbs come near the ground than were taken for legs. If they are leg lengths, add them in the Rig panel"
)
KNEES = "The knees were taken to bend backwards, as they do at rest. If they should not, set Knee in the Rig panel"

# The part of the map that each is about. Once the user has edited that part, the doubt is settled.
PART_OF = {
    FACING: "forward",
    HEAD: "head",
    ARMS: "arms",
    **dict.fromkeys((FEET, UNEQUAL_LEGS, MORE_LEGS, KNEES), "legs"),
}
