"""Tables of boxes, as people and their scripts write them."""

import pytest
import quickspot as qs
from made_exports import (
    CAR,
    FRAMES,
    assert_photo_is_read,
    assert_refused,
    assert_video_is_read,
    export,
    objects,
    table,
)
from made_files import moving_box, write_text

EXPORTS = {
    "a table of centres": {
        "a.png": None,
        "found.csv": "source,frame,x1,y1,x2,y2,confidence,score\na.png,0,1,1,5,5,0.5,1\n",
        "boxes.csv": "Boxes\nH;W;Label;Y center;X center;Image\n"
        "32;24,0;car;32;24;a.png\n16;24;red bus;16;60;a.png\n",
    },
    "a table whose frames are files": {
        "a.png": None,
        "boxes.csv": "frame,xmin,xmax,ymin,ymax,label\na.png,12,36,16,48,car\na.png,48,72,8,24,red bus\n",
    },
    "a table with the images' size too": {
        "a.png": None,
        "boxes.csv": "name,width,height,type,x,y,box_w,box_h\n"
        "a.png,96,64,car,12,16,24,32\na.png,96,64,red bus,48,8,24,16\n",
    },
    "a table of sizes": {
        "a.png": None,
        "boxes.tsv": "file\tx\ty\twidth\theight\tclass\n"
        "a.png\t12\t16\t24\t32\tcar\na.png\t48\t8\t24\t16\tred bus\n",
    },
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_boxes(tmp_path, name):
    assert_photo_is_read(tmp_path, EXPORTS[name])


def test_a_video_s_labels_are_read_with_it(tmp_path):
    files = {
        "a.csv": table(["frame", "x1", "y1", "x2", "y2", "id"], *([n, *moving_box(n), 1] for n in FRAMES))
    }
    assert_video_is_read(tmp_path, files)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "file,x1,y1,x2,y2\na.png,1,1,wide,5", "line 2: x2 must be a number, not 'wide'"),
        ("a.csv", "file,x,y,w,h,angle\na.png,1,1,5,5,30", "line 2: tools differ in how angle turns"),
        ("a.csv", "file,x,y,w,h\na.png,.25,.5,.25,.5", "corner or, as in YOLO, the centre; call them left"),
        ("a.csv", "a.png,50,50,10,10,car", "line 1: these are not corners; add a header"),
        ("a.csv", "a.png,n/a,1,5,5,car\na.png,1,1,5,5,car", "line 1: expected an image, a box"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, text, message):
    assert_refused(tmp_path / name, text, message)


@pytest.mark.parametrize(
    "text",
    [
        "a.png,,,,,\nb.png,12,16,36,48,car",
        "TEST,gs://bucket/a.png,,,,,,,,,\nTRAIN,gs://bucket/b.png,car,.125,.25,,,.375,.75,,",
        "gs://bucket/a.png,,,,,,,,,\ngs://bucket/b.png,car,.125,.25,,,.375,.75,,",
        "file,left,top,w,h\na.png\nb.png,.125,.25,.25,.5",
        "file,cx,cy,w,h\na.png\nb.png,.25,.5,.25,.5",
    ],
)
def test_a_table_may_start_with_an_image_without_objects(tmp_path, text):
    dataset = qs.read_dataset(export(tmp_path, {"a.png": None, "b.png": None, "boxes.csv": text}))
    assert [image.boxes.tolist() for image in dataset.images] == [[], [CAR]]


def test_the_images_size_is_not_taken_for_the_boxs(tmp_path):
    text = "file,width,height,x,y,dx,dy\na.png,96,64,12,16,24,32"
    with pytest.raises(
        ValueError, match="width is the image's; call the box's size box_width and box_height"
    ):
        qs.read_dataset(export(tmp_path, {"a.png": None, "a.csv": text}))
    write_text(tmp_path / "a.csv", text.replace("dx,dy", "box_width,box_height"))
    assert objects(qs.read_dataset(tmp_path)) == {"object": CAR}
