export const IO_PACKAGE = "org.apache.hadoop.io.";

export const TEXT_CLASS_ID = -116;

/** The classes that every map knows by number, and does not name in its bytes. */
export function predefinedClassIds(): [className: string, id: number][] {
  return Object.entries({
    ArrayWritable: -127,
    BooleanWritable: -126,
    BytesWritable: -125,
    FloatWritable: -124,
    IntWritable: -123,
    LongWritable: -122,
    MapWritable: -121,
    MD5Hash: -120,
    NullWritable: -119,
    ObjectWritable: -118,
    SortedMapWritable: -117,
    Text: TEXT_CLASS_ID,
    TwoDArrayWritable: -115,
    VIntWritable: -114,
    VLongWritable: -113,
  }).map(([name, id]) => [IO_PACKAGE + name, id]);
}
