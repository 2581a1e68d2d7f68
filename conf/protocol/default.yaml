name: default
departures: []
