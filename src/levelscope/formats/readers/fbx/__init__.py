"""Autodesk FBX, binary and ASCII."""
