get_speaker:

enroll:
  fields:
    satellite:
      required: true
      selector:
        entity:
          filter:
            domain: assist_satellite
            supported_features:
              - assist_satellite.AssistSatelliteEntityFeature.START_CONVERSATION
    name:
      required: true
      selector:
        text:
    person:
      selector:
        entity:
          filter:
            domain: person
    language:
      selector:
        language:
          languages: [en, ko]
    add:
      selector:
        boolean:
    replace:
      selector:
        boolean:
    different_person:
      selector:
        boolean:
