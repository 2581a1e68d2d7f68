"""The 30 classes of ImageCLEF. A code's first letter tells diagnostic (D) from generic (G) figures."""

CLASS_NAMES = {
    "DRUS": "ultrasound",
    "DRMR": "magnetic resonance",
    "DRCT": "computed tomography",
    "DRXR": "X-ray",
    "DRAN": "angiography",
    "DRPE": "PET",
    "DRCO": "combined modalities",
    "DVDM": "dermatology",
    "DVEN": "endoscopy",
    "DVOR": "other organs",
    "DSEE": "EEG",
    "DSEC": "ECG",
    "DSEM": "EMG",
    "DMLI": "light microscopy",
    "DMEL": "electron microscopy",
    "DMTR": "transmission microscopy",
    "DMFL": "fluorescence microscopy",
    "D3DR": "3D reconstructions",
    "GTAB": "tables and forms",
    "GPLI": "program listing",
    "GFIG": "statistical figures",
    "GSCR": "screenshots",
    "GFLO": "flowcharts",
    "GSYS": "system overviews",
    "GGEN": "gene sequence",
    "GGEL": "chromatography and gel",
    "GCHE": "chemical structure",
    "GMAT": "mathematics",
    "GNCP": "non-clinical photos",
    "GHDR": "hand-drawn sketches",
}


def spell_out(label: str) -> str:
    """An ImageCLEF code followed by its name. Any other label is returned as it is."""
    return f"{label} {CLASS_NAMES[label]}" if label in CLASS_NAMES else label
