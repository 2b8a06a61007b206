"""The web application and its JSON API: a thin layer over `prediction` and `report`."""
