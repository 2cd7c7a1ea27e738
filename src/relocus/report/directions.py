"""The look of each direction, which the viewer and the report share."""

from relocus.results.descriptions import TOWARD_ACTIVE, TOWARD_INACTIVE, UNORIENTED, WITHIN

# The words in a legend, and the colour.
DIRECTIONS = {
    TOWARD_ACTIVE: (TOWARD_ACTIVE, "#f04a35"),
    TOWARD_INACTIVE: (TOWARD_INACTIVE, "#3593f0"),
    WITHIN: ("within a compartment", "#d9a514"),
    UNORIENTED: ("unoriented", "#a070f0"),
}
