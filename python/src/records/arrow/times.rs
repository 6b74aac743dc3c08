//! Arrow's dates and times, spelled as Python's `isoformat` spells them. Some settings read a time as plain text.

use arrow_array::cast::AsArray;
use arrow_array::timezone::Tz;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, TimeUnit};
use chrono::{NaiveDateTime, NaiveTime, Offset, Timelike};

/// Gives the text of the cell at a row, unless it is out of range.
type TextAt = Box<dyn Fn(usize) -> Option<String> + Send + Sync>;

/// `None` if the array holds neither dates nor times.
pub fn iso_8601(array: &ArrayRef) -> Option<TextAt> {
    Some(match array.data_type() {
        DataType::Date32 => dates::<Date32Type>(array),
        DataType::Date64 => dates::<Date64Type>(array),
        DataType::Time32(TimeUnit::Second) => times::<Time32SecondType>(array),
        DataType::Time32(TimeUnit::Millisecond) => times::<Time32MillisecondType>(array),
        DataType::Time64(TimeUnit::Microsecond) => times::<Time64MicrosecondType>(array),
        DataType::Time64(TimeUnit::Nanosecond) => times::<Time64NanosecondType>(array),
        DataType::Timestamp(TimeUnit::Second, _) => timestamps::<TimestampSecondType>(array),
        DataType::Timestamp(TimeUnit::Millisecond, _) => timestamps::<TimestampMillisecondType>(array),
        DataType::Timestamp(TimeUnit::Microsecond, _) => timestamps::<TimestampMicrosecondType>(array),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => timestamps::<TimestampNanosecondType>(array),
        _ => return None,
    })
}

fn dates<T: ArrowTemporalType>(array: &ArrayRef) -> TextAt
where
    i64: From<T::Native>,
{
    let array = array.as_primitive::<T>().clone();
    Box::new(move |row| Some(array.value_as_date(row)?.to_string()))
}

fn times<T: ArrowTemporalType>(array: &ArrayRef) -> TextAt
where
    i64: From<T::Native>,
{
    let array = array.as_primitive::<T>().clone();
    Box::new(move |row| Some(time_text(array.value_as_time(row)?)))
}

fn timestamps<T: ArrowTimestampType>(array: &ArrayRef) -> TextAt {
    let array = array.as_primitive::<T>().clone();
    match array.timezone().map(str::parse::<Tz>) {
        None => Box::new(move |row| Some(datetime_text(array.value_as_datetime(row)?))),
        Some(Ok(zone)) => Box::new(move |row| {
            let zoned = array.value_as_datetime_with_tz(row, zone)?;
            let offset = zoned.offset().fix();
            let local = zoned.naive_utc().checked_add_offset(offset)?;
            Some(format!("{}{offset}", datetime_text(local)))
        }),
        // Spark passes on Java's names, such as `GMT+8`. The stored instant is in UTC whatever the zone.
        Some(Err(_)) => Box::new(move |row| Some(datetime_text(array.value_as_datetime(row)?) + "+00:00")),
    }
}

fn datetime_text(datetime: NaiveDateTime) -> String {
    format!("{}T{}", datetime.date(), time_text(datetime.time()))
}

fn time_text(time: NaiveTime) -> String {
    let clock = format!("{:02}:{:02}:{:02}", time.hour(), time.minute(), time.second());
    match time.nanosecond() {
        0 => clock,
        nanos if nanos % 1000 == 0 => format!("{clock}.{:06}", nanos / 1000),
        nanos => format!("{clock}.{nanos:09}"),
    }
}
