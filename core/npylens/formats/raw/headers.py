"""The headers of formats that npylens does not read, and must not take for values."""

import re

_HEADERS = {
    "a zip archive": rb"PK\x03\x04",
    "a WAV, AVI or other RIFF file": rb"(RIF[FX]|RF64)....[A-Z][A-Z0-9 ]{3}",
    "an audio file": rb"fLaC[\0\x80]\0\0|OggS\0|ID3[\2-\4]\0|FORM....AIF|NIST_1A|\.snd\0\0",
    "a video or a HEIF picture": rb"\0\0\0.ftyp|\x1a\x45\xdf\xa3",
    "an IDX file of pictures": rb"\0\0[\x08-\x0e]\x03\0...(\0\0[\0-\x0f][^\0]){2}",
    "a DICOM file": rb".{128}DICM",
    "a NIfTI file": rb".{344}n[+i]1\0|....n[+i]2\0\r\n",
    "an MRC file": rb".{208}MAP [\x44\x11]",
    "an NRRD file": rb"NRRD000",
    "a MetaImage file": rb"ObjectType = ",
    "a NetCDF 3 file": rb"CDF[\1\2\5]",
    "an HDF4 file": rb"\x0e\x03\x13\x01",
    "a GRIB file": rb"GRIB...[\1\2]",
    "an EDF or BDF recording": rb"(0 {7}|\xffBIOSEMI)[ -~]{160}\d\d\.\d\d\.",
    "an OpenEXR, Radiance or JPEG XL picture": rb"v/1\x01\x02|#\?RADIANCE|\0\0\0\x0cJXL ",
    "a PBM, PGM, PPM or PFM picture": rb"P[4-6Ff]\s+(#[^\n]*\n\s*)*\d+\s+\d+\s",
    "an optical flow file": rb"PIEH",
    "a PLY, PCD or LAS point cloud": rb"ply\r?\nformat |# \.PCD|LASF",
    "an SQLite database": rb"SQLite format 3\0",
    "an LMDB database": rb".{16}\xde\xc0\xef\xbe",
    "an Avro file": rb"Obj\x01.{1,40}avro\.",
    "a ROOT file": rb"root\0[\0-\x20]",
    "a GGUF model": rb"GGUF.\0\0\0",
    "an LZ4 file": rb"\x04\x22\x4d\x18",
    "an .npy file": rb"\x93NUMPY",
}


def known_header(head: bytes) -> str:
    """What kind of file begins so, or nothing."""
    return next((kind for kind, start in _HEADERS.items() if re.match(start, head, re.DOTALL)), "")
