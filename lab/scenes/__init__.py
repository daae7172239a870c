"""The scene composer: labelled video of people walking up to a camera, made from portraits."""
