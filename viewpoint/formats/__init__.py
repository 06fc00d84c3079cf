"""Files that SVP and other tools write: photos, tables, labels, COCO, KITTI, YOLO and HDF5."""
