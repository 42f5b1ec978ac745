"""What a skill's code does.

`discovery` finds the code, `languages` lowers it into one small `syntax`, `flow` evaluates that with the
help of `models` of libraries and programs, and `rules` judge the events that this leaves in a trace.
"""
