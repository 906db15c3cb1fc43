"""Reading sessions as call timelines, when a report asks for them. Nothing here is stored."""
