"""The file extensions that mark a cell as a reference to media."""

# The types that browsers play and that cannot hold a script, so that the service may serve them.
CONTENT_TYPES = {
    **{extension: f"image/{extension}" for extension in ("png", "jpeg", "gif", "webp", "avif", "bmp")},
    "jpg": "image/jpeg",
    **dict.fromkeys(("mp4", "m4v"), "video/mp4"),
    "webm": "video/webm",
    "mov": "video/quicktime",
    "ogv": "video/ogg",
    **{extension: f"audio/{extension}" for extension in ("wav", "flac", "aac", "ogg")},
    **dict.fromkeys(("oga", "opus"), "audio/ogg"),
    "mp3": "audio/mpeg",
    "m4a": "audio/mp4",
}
MEDIA_EXTENSIONS = (*CONTENT_TYPES, "heic", "tif", "tiff", "svg", "pgm", "ppm", "pdf")
