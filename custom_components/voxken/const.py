"""Names that several modules share."""

DOMAIN = "voxken"

CONF_AGENT = "agent"  # the conversation agent that is told who is speaking
CONF_PEOPLE = "people"  # from Voice ID to the registry id of a `person` entity

EVENT_SPEAKER = "voxken_speaker"
