import numpy as np
import pillow_heif
import pytest
from media_files import (
    EXIF_STORED,
    PHOTO_KINDS,
    colour_chart,
    cut_in_half,
    write_oriented_photo,
    write_photo_of_kind,
)
from PIL import ExifTags, Image

from headtrace.errors import InputError
from headtrace.media import photo
from headtrace.media.photo import read_photo, read_rgb

CHART = colour_chart()
TAG = ExifTags.Base


def assert_shows(path, rgb):
    picture = read_photo(path).picture
    assert (picture.height_px, picture.width_px) == rgb.shape[:2]
    crop = picture.crop_rgb(np.array([75.5, 23.5, 32, 0]), 32) * 255
    assert np.abs(crop - rgb[8:40, 60:92]).mean() < 2
    assert np.abs(read_rgb(path) - rgb.astype(int)).mean() < 2


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif"])
@pytest.mark.parametrize("orientation", EXIF_STORED)
def test_exif_orientation_is_followed(tmp_path, orientation, suffix):
    assert_shows(write_oriented_photo(tmp_path / f"a{suffix}", CHART, orientation), CHART)


@pytest.mark.parametrize("kind", PHOTO_KINDS)
def test_every_kind_of_photo_shows_the_same(tmp_path, kind):
    rgb = CHART.copy()
    if kind.startswith(("grey", "deep")):
        rgb = rgb[..., [0, 0, 0]]
        rgb[0, 0] = 255
    assert_shows(write_photo_of_kind(tmp_path / kind, rgb), rgb)


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_large_jpeg_is_decoded_small_but_measured_in_its_own_pixels(
    tmp_path, monkeypatch, orientation
):
    monkeypatch.setattr(photo, "_ENOUGH_PX", 100)
    rgb = np.zeros((303, 451, 3), np.uint8)
    rgb[200:240, 300:340] = 255
    picture = read_photo(write_oriented_photo(tmp_path / "a.jpg", rgb, orientation)).picture
    assert (picture.width_px, picture.height_px) == (451, 303)
    assert max(picture.planes[0].pixels.shape) == 113
    crop = picture.crop_grey(np.array([319.5, 219.5, 80, 0]), 80)[..., 0]
    centre = [np.average(np.arange(80), weights=crop.sum(axis)) for axis in (0, 1)]
    assert centre == pytest.approx([39.5, 39.5], abs=0.2)


SENSOR = {TAG.FocalLength: 50.0, TAG.FocalPlaneXResolution: 50.0, TAG.FocalPlaneResolutionUnit: 3}


@pytest.mark.parametrize(
    ("tags", "focal_px"),
    [
        ({}, None),
        ({TAG.FocalLengthIn35mmFilm: 0}, None),
        ({TAG.FocalLength: 50.0}, None),
        ({TAG.FocalLengthIn35mmFilm: 72}, 192),
        (SENSOR, 250),
        (SENSOR | {TAG.DigitalZoomRatio: 2}, 500),
        (SENSOR | {TAG.ExifImageWidth: 192, TAG.ExifImageHeight: 128}, 125),
        ({TAG.FocalLengthIn35mmFilm: 72, TAG.ExifImageWidth: 96, TAG.ExifImageHeight: 96}, None),
    ],
)
def test_exif_gives_the_focal_length_unless_the_photo_was_cropped(tmp_path, tags, focal_px):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update(tags)
    Image.fromarray(CHART).save(tmp_path / "a.jpg", exif=exif)
    assert read_photo(tmp_path / "a.jpg").focal_px == pytest.approx(focal_px)


@pytest.mark.parametrize(
    ("make", "written_mm", "zoom", "true_mm"),
    [
        ("Apple", 55, 1.951, 55),
        ("Apple", 24, 1.8, 24),  # the ultra-wide lens, cropped
        ("samsung", 23, 3.68, 85),
        ("samsung", 69, 3, 69),  # the telephoto lens
        ("Google", 49, 2.5, 62),  # half of the sensor, cropped further
        ("Other", 52, 2, 52),
        ("Other", 26, 0, 26),  # EXIF's way to say that none was used
        ("Other", 13, 0.6, 13),
    ],
)
def test_digital_zoom_is_counted_once(tmp_path, make, written_mm, zoom, true_mm):
    exif = Image.Exif()
    exif[TAG.Make] = make
    exif[ExifTags.IFD.Exif] = {TAG.FocalLengthIn35mmFilm: written_mm, TAG.DigitalZoomRatio: zoom}
    Image.fromarray(CHART).save(tmp_path / "a.jpg", exif=exif)
    assert read_photo(tmp_path / "a.jpg").focal_px == pytest.approx(true_mm * 96 / 36, rel=0.05)


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_a_heic_of_tiles_is_turned_once_and_keeps_its_focal_length(tmp_path, orientation):
    rgb = CHART.repeat(2, axis=0).repeat(2, axis=1)
    stored = Image.open(write_oriented_photo(tmp_path / "a.png", rgb, orientation))
    exif = Image.Exif()
    exif.update({TAG.Orientation: orientation, ExifTags.IFD.Exif: {TAG.FocalLengthIn35mmFilm: 72}})
    heif = pillow_heif.from_bytes("RGB", stored.size, stored.tobytes())
    heif.save(path := tmp_path / "a.heic", quality=95, tile_size=64, exif=exif.tobytes())
    assert b"grid" in path.read_bytes()
    assert np.abs(read_rgb(path) - rgb.astype(int)).mean() < 2
    assert read_photo(path).focal_px == pytest.approx(384)


def test_broken_exif_costs_only_the_metadata(tmp_path):
    Image.fromarray(CHART).save(tmp_path / "a.png", exif=b"Exif\0\0not a TIFF header")
    assert_shows(tmp_path / "a.png", CHART)


def test_bad_photos_are_named_with_their_cause(tmp_path, monkeypatch):
    (tmp_path / "text.jpg").write_text("not a photo")
    with pytest.raises(InputError, match=r"text\.jpg: is not a photo"):
        read_photo(tmp_path / "text.jpg")
    with pytest.raises(InputError, match=r"half\.png: .*cut off"):
        read_photo(cut_in_half(write_oriented_photo(tmp_path / "half.png", CHART, 1)))
    monkeypatch.setattr(photo, "MAX_PHOTO_PIXELS", 1000)
    with pytest.raises(InputError, match="megapixels"):
        read_photo(write_oriented_photo(tmp_path / "large.png", CHART, 1))


def test_a_large_photo_keeps_every_pixel(tmp_path):
    rgb = np.random.default_rng(0).integers(0, 256, (701, 900, 3), np.uint8)
    Image.fromarray(rgb).save(tmp_path / "large.bmp")
    assert np.array_equal(read_rgb(tmp_path / "large.bmp"), rgb)
