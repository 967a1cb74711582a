"""However the same ground is saved, it gives the same picture."""

import numpy as np
import pytest
import rasterio
from affine import Affine
from PIL import Image, ImageOps
from pyproj import CRS, Transformer
from rasterio.enums import ColorInterp
from rasterio.warp import Resampling, reproject
from scipy import ndimage

from benchmarks import reference
from scalewright.errors import InputError
from scalewright.villages.imagery.opening import open_imagery
from tests import support
from tests.villages import scenes
from tests.villages.scenes import north_up, write_geotiff

SIDE = 240
WHOLE = (0, 0, SIDE * 0.3, SIDE * 0.3)
_NOISE = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(3, SIDE, SIDE)), (0, 4, 4))
GROUND = (128 + _NOISE / abs(_NOISE).max() * 110).astype(np.uint8)
RGB = GROUND.transpose(1, 2, 0)
SCENES = reference.FOLDER / "data" / "imagery" / "scenes"


def seen(paths, pixel_m=0.3, **options):
    """All of the first mosaic or chip."""
    with open_imagery(paths, **options) as imagery:
        mosaic = next(imagery.mosaics())
        return mosaic.picture(mosaic.shown((-1e9, -1e9, 1e9, 1e9)), pixel_m)


def error_of(picture, expected=RGB):
    return abs(picture.rgb.astype(int) - expected)[picture.valid]


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        (GROUND, {}),
        (GROUND, {"driver": "COG", "blocksize": 128}),
        (GROUND, {"nodata": 0, "interleave": "band", "compress": "lzw"}),
        (GROUND.astype(np.uint16), {}),
        (GROUND.astype(np.int16), {"nodata": -9999}),
        (GROUND.astype(np.uint16) * 257, {}),
        (GROUND.astype(np.float32), {}),
        (GROUND / 255, {"nodata": np.nan}),
        (np.vstack([GROUND, GROUND[:1]]), {}),  # GDAL marks this near infrared as alpha
        (np.vstack([GROUND, GROUND]), {}),
        (GROUND[:, ::-1], {"transform": Affine(0.3, 0, 0, 0, 0.3, 0)}),
        (np.rot90(GROUND, axes=(1, 2)), {"transform": Affine(0, -0.3, 72, -0.3, 0, 72)}),
    ],
)
def test_forms_of_one_image_give_its_very_pixels(tmp_path, pixels, options):
    picture = seen(write_geotiff(tmp_path / "a.tif", pixels, **options))
    assert picture.valid.all()
    assert (picture.rgb == RGB).all()


@pytest.mark.parametrize(
    ("crs", "steps", "angle"),
    [
        (support.CRS, (0.04, 0.04), 0),
        (support.CRS, (0.5, 0.5), 0),
        (support.CRS, (0.13, 0.13), 30),
        (support.CRS.replace("units=m", "units=us-ft"), (0.7, 0.7), 0),
        ("EPSG:3857", (0.3, 0.3), 0),
        ("EPSG:4326", (2.7e-6, 2.7e-6), 0),
    ],
)
def test_any_crs_and_pixel_size_is_read_in_true_metres(tmp_path, crs, steps, angle):
    to_crs = Transformer.from_crs(support.CRS, crs, always_xy=True)
    box = to_crs.transform_bounds(*WHOLE)
    side = int((box[2] - box[0]) / steps[0] * (1.5 if angle else 1.05))
    turned = Affine.rotation(angle) @ Affine.scale(steps[0], -steps[1])
    transform = Affine.translation(*to_crs.transform(36, 36)) @ turned
    transform @= Affine.translation(-side / 2, -side / 2)
    pixels = np.zeros((3, side, side), np.uint8)
    source = {"src_transform": north_up(SIDE), "src_crs": support.CRS}
    reproject(
        GROUND,
        pixels,
        **source,
        dst_transform=transform,
        dst_crs=crs,
        resampling=Resampling.bilinear,
    )
    path = write_geotiff(tmp_path / "a.tif", pixels, transform, crs)
    picture = open_imagery(path).picture(box, 0.3)
    assert picture.valid.shape == pytest.approx((SIDE, SIDE), abs=1)
    assert abs(picture.rgb[:SIDE, :SIDE].astype(int) - RGB)[5:-5, 5:-5].mean() < 1.5


def test_fine_stripes_are_averaged_and_not_aliased(tmp_path):
    stripes = np.tile(np.uint8([50, 200]), (3, 400, 200))
    picture = seen(write_geotiff(tmp_path / "a.tif", stripes, north_up(400, 0.11)))
    assert abs(picture.rgb[3:-3, 3:-3] - 125.0).max() < 6


def test_bands_follow_their_marks_or_the_user(tmp_path):
    path = write_geotiff(tmp_path / "a.tif", GROUND[::-1], photometric="minisblack")
    assert (seen(path, bands="3,2,1").rgb == RGB).all()
    with rasterio.open(path, "r+") as file:
        file.colorinterp = (ColorInterp.blue, ColorInterp.green, ColorInterp.red)
    assert (seen(path).rgb == RGB).all()
    for bands, cause in (((1, 2, 5), "has no band 5"), ((0, 1, 2), "bands.0")):
        with pytest.raises(InputError, match=cause):
            open_imagery(path, bands=bands)


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_one_stretch_serves_every_window_and_tile_and_ignores_no_data(tmp_path, dtype):
    deep = (GROUND * np.linspace(3, 7, SIDE) + 100).astype(dtype)
    whole = seen(write_geotiff(tmp_path / "whole.tif", deep))
    low, high = np.percentile(deep, (0.5, 99.5), axis=(1, 2))
    expected = 255 * ((deep.transpose(1, 2, 0) - low) / (high - low)).clip(0, 1) ** 0.8
    assert error_of(whole, expected).max() < 6
    assert (
        open_imagery(tmp_path / "whole.tif").picture((0, 0, 9, 9), 0.3).rgb == whole.rgb[-30:, :30]
    ).all()
    assert (seen(tiled(tmp_path / "tiles", deep, 120)).rgb == whole.rgb).all()
    padded = seen(write_geotiff(tmp_path / "padded.tif", np.pad(deep, ((0, 0), (0, 0), (0, 900)))))
    assert (padded.rgb[:, : SIDE - 3] == whole.rgb[:, :-3]).all()
    assert not padded.valid[:, SIDE:].any()


def tiled(folder, pixels, step, overlap=0):
    folder.mkdir()
    for row in range(0, SIDE, step):
        for column in range(0, SIDE, step):
            part = pixels[:, row : row + step + overlap, column : column + step + overlap]
            transform = north_up(SIDE) @ Affine.translation(column, row)
            write_geotiff(folder / f"{row}_{column}.TIF", part, transform)
    return folder


@pytest.mark.parametrize("pixel_m", [0.3, 0.22, 0.41])
@pytest.mark.parametrize("overlap", [0, 17])
def test_tiles_leave_no_seam(tmp_path, pixel_m, overlap):
    whole = seen(write_geotiff(tmp_path / "a.tif", GROUND), pixel_m)
    picture = seen(tiled(tmp_path / "tiles", GROUND, 97, overlap), pixel_m)
    assert picture.valid[:-1, :-1].all()
    assert abs(picture.rgb.astype(int) - whole.rgb)[:-1, :-1].max() < 8


def test_files_in_different_systems_make_one_mosaic_and_one_fills_the_others_gap(tmp_path):
    holed = GROUND.copy()
    holed[:, :, 120:] = 0
    write_geotiff(tmp_path / "a.tif", holed)
    shifted = Affine.translation(5_000, 0) @ north_up(SIDE)
    write_geotiff(tmp_path / "b.tif", GROUND, shifted, support.CRS + " +x_0=5000")
    assert open_imagery(tmp_path).crs == CRS(4326)
    picture = seen(tmp_path)
    assert picture.valid[1:-1, 1:-1].all()
    assert abs(picture.rgb[1:239, 1:239].astype(int) - RGB[1:239, 1:239]).mean() < 1


@pytest.mark.parametrize("how", ["value", "nan", "alpha", "mask", "declared black"])
def test_declared_no_data(tmp_path, how):
    valid = np.ones((SIDE, SIDE), bool)
    valid[50:90, 100:140] = False
    pixels, options = {
        "value": (np.where(valid, GROUND, np.int16(-9999)), {"nodata": -9999}),
        "nan": (np.where(valid, GROUND, np.nan), {}),
        "alpha": (np.vstack([GROUND, [valid * np.uint8(255)]]), {}),
        "mask": (GROUND, {}),
        "declared black": (GROUND * valid, {"nodata": 0}),
    }[how]
    path = write_geotiff(tmp_path / "a.tif", pixels, **options)
    if how == "mask":
        with rasterio.open(path, "r+") as file:
            file.write_mask(valid)
    picture = seen(path)
    assert not picture.valid[~valid].any()
    assert picture.valid[ndimage.minimum_filter(valid, 5)].all()
    assert not error_of(picture).any()


@pytest.mark.parametrize("colour", [0, 255])
@pytest.mark.parametrize("nodata", [None, 0])
def test_blank_patches_are_no_data_but_shadows_and_white_roofs_are_not(tmp_path, colour, nodata):
    pixels = GROUND.copy()
    pixels[:, 10:120, 30:140] = pixels[:, :, -12:] = colour
    pixels[:, 200:220, :20] = 0
    path = write_geotiff(tmp_path / "a.tif", pixels, nodata=nodata)
    valid = seen(path).valid
    assert not valid[10:120, 30:140].any()
    assert not valid[:, -12:].any()
    assert valid[125:, :-15].all()
    assert not open_imagery(path).picture((12, 60, 15, 63), 0.3).valid.any()


def test_a_vast_white_roof_is_kept_where_the_camera_clips_others_too(tmp_path):
    pixels = GROUND.copy()
    pixels[:, 10:120, 30:140] = pixels[:, 180:220, 180:220] = 255
    assert seen(write_geotiff(tmp_path / "a.tif", pixels)).valid.all()


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "P", "CMYK"])
def test_chips_of_any_mode(tmp_path, mode):
    image = Image.fromarray(RGB[:101, :77]).convert(mode)
    image.save(tmp_path / "a.JPG" if mode == "CMYK" else tmp_path / "a.PNG", quality=98)
    picture = seen(tmp_path)
    assert picture.valid.all()
    assert error_of(picture, np.asarray(image.convert("RGB"))).mean() < 1


@pytest.mark.parametrize("orientation", range(1, 9))
def test_chips_stand_as_a_viewer_shows_them(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(RGB[:101, :77]).save(path := tmp_path / "a.jpg", exif=exif, subsampling=0)
    with Image.open(path) as image:
        assert error_of(seen(path), np.asarray(ImageOps.exif_transpose(image))).mean() < 0.5


def test_a_folder_as_people_keep_it(tmp_path):
    for name in ("north", "south/deep", "__MACOSX", ".cache"):
        scenes.chips(tmp_path / name, ["round"])
    for stray in ("labels.csv", "Thumbs.db", "._v0.png"):
        (tmp_path / stray).write_text("no image")
    imagery = open_imagery(tmp_path, chip_pixel_m=0.6)
    assert (imagery.crs, list(imagery.chips)) == (None, ["north/v0.png", "south/deep/v0.png"])
    assert imagery.picture((0, 0, 96, 96), 0.3, "north/v0.png").valid.shape == (192, 192)
    write_geotiff(tmp_path / "large.tif", GROUND)
    assert "Left out" in open_imagery(tmp_path).notes[0]
    write_geotiff(tmp_path / "large.tif", GROUND[:, :9, :9])
    with pytest.raises(InputError, match="either georeferenced images or chips"):
        open_imagery(tmp_path)


def test_a_world_file_or_gdals_notes_place_an_image(tmp_path):
    Image.fromarray(RGB).save(path := tmp_path / "a.png")
    (tmp_path / "a.pgw").write_bytes(b"0.3\r\n0\r\n0\r\n-0.3\r\n0.15\r\n71.85\r\n")
    with pytest.raises(InputError, match=r"put a\.prj beside it"):
        open_imagery(path)
    (tmp_path / "a.prj").write_text(CRS(support.CRS).to_wkt("WKT1_ESRI"))
    for placed in (path, write_geotiff(tmp_path / "b.png", GROUND, driver="PNG")):
        assert (open_imagery(placed).picture(WHOLE, 0.3).rgb == RGB).all()


def test_no_other_file_is_read_through_an_image(tmp_path):
    other = write_geotiff(tmp_path / "other.tif", np.full_like(GROUND[:, :60, :60], 9))
    band = '<VRTRasterBand dataType="Byte"><SimpleSource><SourceFilename>{}</SourceFilename>'
    bands = (band.format(other) + "</SimpleSource></VRTRasterBand>") * 3
    vrt = f'<VRTDataset rasterXSize="60" rasterYSize="60">{bands}</VRTDataset>'
    (tmp_path / "link.tif").write_text(vrt)
    with pytest.raises(InputError, match="not a TIFF"):
        open_imagery(tmp_path / "link.tif")
    path = write_geotiff(tmp_path / "a.tif", GROUND)
    (tmp_path / "a.tif.ovr").write_text(vrt)
    assert seen(path, 2.4).rgb.mean() == pytest.approx(RGB.mean(), abs=2)
    with rasterio.open(path, "r+") as file:
        file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(other))
    with pytest.raises(InputError, match="links to another file"):
        open_imagery(path)


def test_unusable_files_are_refused_with_the_cause(tmp_path):
    vast = {"width": 2**15, "height": 2**15, "blockxsize": 2**15, "blockysize": 2**15}
    sparse = {"count": 3, "dtype": "uint8", "tiled": True, "sparse_ok": True, "compress": "deflate"}
    rasterio.open(tmp_path / "vast.tif", "w", **vast, **sparse, transform=north_up(9)).close()
    write_geotiff(tmp_path / "utm.tif", GROUND, Affine(0.3, 0, 5e5, 0, -0.3, 5e6), "EPSG:4326")
    write_geotiff(tmp_path / "complex.tif", GROUND.astype(np.complex64))
    write_geotiff(tmp_path / "cut.tif", GROUND)
    Image.fromarray(RGB).save(tmp_path / "cut.jpg")
    for cut in tmp_path.glob("cut.*"):
        cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    (tmp_path / "empty").mkdir()
    for name, cause in {
        "vast.tif": "cannot be read in small parts",
        "utm.tif": "probably wrong",
        "complex.tif": "no photograph",
        "cut.tif": r"Cannot read .*cut\.tif",
        "cut.jpg": r"Cannot read .*cut\.jpg",
        "empty": "holds no image",
        "absent.tif": "no file or folder",
    }.items():
        with pytest.raises(InputError, match=cause):
            seen(tmp_path / name)


def test_coarse_imagery_gets_a_note_or_is_refused(tmp_path):
    def notes(pixel_m):
        path = write_geotiff(tmp_path / "a.tif", GROUND, north_up(SIDE, pixel_m))
        return open_imagery(path).notes_for(0.3)

    assert not notes(0.6)
    assert "Small buildings" in notes(1)[0]
    with pytest.raises(InputError, match=r"10\.00 m.*too coarse"):
        notes(10)


@pytest.mark.skipif(not SCENES.is_dir(), reason="needs the reference data; see docs/figures.md")
@pytest.mark.parametrize(
    ("name", "blank"),
    [("atlanta_1", 0), ("rio_8", 0.7), ("vegas_225", 0), ("banepa_wide_unlabelled", 0.012)],
)
def test_real_scenes(name, blank):
    picture = seen(SCENES / f"{name}.tif", 0.6)
    assert 1 - picture.valid[:-1, :-1].mean() == pytest.approx(blank, abs=0.001, rel=0.1)
    assert 40 < picture.rgb[picture.valid].mean() < 160
