//! Counts the records of a CSV file in constant memory.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use forebay_model::process::Place;

use crate::error::Error;
use crate::files::Files;
use crate::remark::Remark;
use crate::settings::Counting;

const CHUNK_BYTES: usize = 64 << 10;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The records after the header. Empty lines are none, and a quoted field may span lines.
pub(super) fn count(
    files: Files<'_>,
    path: &Path,
    delimiter: u8,
    remarks: &mut Vec<Remark>,
    progress: &mut dyn FnMut(Counting<'_>),
) -> Result<u64, Error> {
    let unreadable = |why: io::Error| Error::new(format!("cannot read {}: {why}", path.display()));
    let at = |line: u64| Place {
        file: path.into(),
        line: usize::try_from(line).unwrap_or(usize::MAX),
        column: 1,
        width: 1,
    };
    let (file, total) = files.open(path).map_err(unreadable)?;
    let mut report = |done: u64| {
        progress(Counting {
            file: path,
            done: done.min(total),
            total,
        })
    };
    let mut tally = Tally::new(delimiter);
    let read = tally.read(Watched {
        file,
        done: 0,
        report: &mut report,
    });
    report(total);
    read.map_err(unreadable)?;
    if !tally.finish() {
        return Err(Error::at(
            &at(tally.last_end + 1),
            "a quote in this record is never closed",
        ));
    }
    if let Some((line, oddity)) = tally.oddity {
        let message = format!("{oddity}, so the count of records may be off");
        remarks.push(Remark::warning("odd-record", Some(&at(line)), message));
    }
    Ok(tally.records.saturating_sub(1))
}

/// A file that tells how much of it has been read.
struct Watched<'a> {
    file: Box<dyn Read + 'a>,
    done: u64,
    report: &'a mut dyn FnMut(u64),
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read(buffer)?;
        self.done += read as u64;
        (self.report)(self.done);
        Ok(read)
    }
}

struct Tally {
    reader: Reader,
    /// With the header.
    records: u64,
    header_fields: usize,
    /// The fields and bytes of the open record.
    open: (usize, usize),
    /// The line on which the last record ended.
    last_end: u64,
    /// The first record that may be none, by its last line.
    oddity: Option<(u64, String)>,
}

impl Tally {
    fn new(delimiter: u8) -> Self {
        Self {
            reader: ReaderBuilder::new().delimiter(delimiter).build(),
            records: 0,
            header_fields: 0,
            open: (0, 0),
            last_end: 0,
            oddity: None,
        }
    }

    fn read(&mut self, file: impl Read) -> io::Result<()> {
        let mut file = BufReader::with_capacity(CHUNK_BYTES, file);
        let bytes: Box<dyn Read> = match file.fill_buf()?.starts_with(&GZIP_MAGIC) {
            true => Box::new(MultiGzDecoder::new(file)),
            false => Box::new(file),
        };
        let text = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        let mut text = BufReader::with_capacity(CHUNK_BYTES, text);
        loop {
            let chunk = text.fill_buf()?;
            if chunk.is_empty() {
                return Ok(());
            }
            if self.records < 2 && chunk[..chunk.len().min(64)].contains(&0) {
                return Err(io::Error::other(
                    "it holds NUL bytes, so it is not CSV in UTF-8",
                ));
            }
            self.feed(chunk);
            let length = chunk.len();
            text.consume(length);
        }
    }

    fn feed(&mut self, mut input: &[u8]) {
        let (mut text, mut ends) = ([0; 4096], [0; 256]);
        while !input.is_empty() {
            let (result, read, bytes, fields) =
                self.reader.read_record(input, &mut text, &mut ends);
            self.open = (
                self.open.0.saturating_add(fields),
                self.open.1.saturating_add(bytes),
            );
            if result == ReadRecordResult::Record {
                self.last_end = self.reader.line() - u64::from(input[..read].ends_with(b"\n"));
                self.end_record();
            }
            input = &input[read..];
        }
    }

    fn end_record(&mut self) {
        let (fields, bytes) = std::mem::take(&mut self.open);
        self.records += 1;
        if self.records == 1 {
            self.header_fields = fields;
        }
        if self.oddity.is_none() && (fields != self.header_fields || bytes == 0) {
            let oddity = match bytes {
                0 => "this record has only empty fields".to_owned(),
                _ => format!(
                    "the number of fields is {fields} here, but {} in the header",
                    self.header_fields
                ),
            };
            self.oddity = Some((self.last_end, oddity));
        }
    }

    /// Ends the last record. False if that stands inside quotes.
    fn finish(&mut self) -> bool {
        self.feed(b"\n");
        self.open == (0, 0)
    }
}
