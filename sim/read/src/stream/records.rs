//! Counts the records of a CSV file in constant memory.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::Path;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use forebay_model::process::Place;

use super::quotes::Quotes;
use crate::files::Files;
use crate::remark::Remark;
use crate::settings::{Counting, Progress};

const CHUNK_BYTES: usize = 64 << 10;
/// So much of a file shows whether it is CSV at all.
const START_BYTES: u64 = 128;
/// The length of a record is estimated from so much.
const SAMPLE_BYTES: u64 = 1 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// How files begin that stand in for the data, and what each is.
const STAND_INS: [(&str, &str); 4] = [
    (
        "version https://git-lfs.github.com/spec/",
        "it is a Git LFS pointer, which `git lfs pull` replaces by the data",
    ),
    ("/annex/objects/", "it is a git-annex pointer"),
    ("<!doctype html", "it is a web page"),
    ("<html", "it is a web page"),
];

/// The records after the header. Blank lines are none, and a quoted field may span lines. `None`,
/// with a warning, where the count cannot be trusted.
pub(super) fn count(
    files: Files<'_>,
    path: &Path,
    delimiter: u8,
    progress: &mut Progress<'_>,
) -> (Option<u64>, Option<Remark>) {
    let at = |line: u64| Place {
        file: path.into(),
        line: usize::try_from(line).unwrap_or(usize::MAX),
        column: 1,
        width: 1,
    };
    let mut tally = Tally::new(delimiter);
    let read = files.open(path).and_then(|(file, total)| {
        let mut report = |done: u64| {
            progress(Counting {
                file: path,
                done: done.min(total),
                total,
            })
        };
        let read = tally.read(
            Watched {
                file,
                done: 0,
                report: &mut report,
            },
            u64::MAX,
        );
        _ = report(total);
        read
    });
    let doubt = read.map_or_else(|why| Some((1, why.to_string())), |()| tally.finish());
    if let Some((line, cause)) = doubt {
        let message = format!(
            "the records of {} cannot be counted, so it may have any size: {cause}",
            path.display()
        );
        let warning = Remark::warning("uncounted-source", Some(&at(line)), message);
        return (None, Some(warning));
    }
    let warning = tally.first_empty.map(|line| {
        let message = "this record has only empty fields, so the count of records may be off";
        Remark::warning("odd-record", Some(&at(line)), message.into())
    });
    (Some(tally.records.saturating_sub(1)), warning)
}

/// The mean length of the first records after the header, as text.
pub(super) fn mean_bytes(files: Files<'_>, path: &Path, delimiter: u8) -> Option<u64> {
    let mut tally = Tally::new(delimiter);
    tally.read(files.open(path).ok()?.0, SAMPLE_BYTES).ok()?;
    let bytes = tally.record_bytes;
    tally.feed(b"\n");
    let records = tally
        .records
        .checked_sub(1)
        .filter(|&records| records > 0)?;
    Some(bytes.div_ceil(records).max(1))
}

/// What a file that starts so is, if it is no CSV file.
fn not_csv(start: &[u8]) -> Option<&'static str> {
    let lower = start.to_ascii_lowercase();
    let stand_in = STAND_INS
        .iter()
        .find(|(keyword, _)| lower.starts_with(keyword.as_bytes()));
    let binary = start
        .contains(&0)
        .then_some("it holds NUL bytes, so it is not CSV in UTF-8");
    stand_in.map(|&(_, what)| what).or(binary)
}

/// A file that tells how much of it has been read.
struct Watched<'a> {
    file: Box<dyn Read + 'a>,
    done: u64,
    report: &'a mut dyn FnMut(u64) -> ControlFlow<()>,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read(buffer)?;
        self.done += read as u64;
        match (self.report)(self.done) {
            ControlFlow::Continue(()) => Ok(read),
            ControlFlow::Break(()) => Err(io::Error::other("the count was stopped")),
        }
    }
}

struct Tally {
    reader: Reader,
    /// With the header.
    records: u64,
    /// The text after the header.
    record_bytes: u64,
    header_fields: usize,
    /// The fields of the open record, and whether they hold anything but white space.
    open: (usize, bool),
    /// The line on which the last record ended.
    last_end: u64,
    quotes: Quotes,
    /// The last line of the first record that has only empty fields.
    first_empty: Option<u64>,
    /// The same for the first that has not the header's number of fields, with its own number.
    first_ragged: Option<(u64, usize)>,
}

impl Tally {
    fn new(delimiter: u8) -> Self {
        Self {
            reader: ReaderBuilder::new().delimiter(delimiter).build(),
            records: 0,
            record_bytes: 0,
            header_fields: 0,
            open: (0, false),
            last_end: 0,
            quotes: Quotes::new(delimiter),
            first_empty: None,
            first_ragged: None,
        }
    }

    fn read(&mut self, file: impl Read, most_bytes: u64) -> io::Result<()> {
        let mut file = BufReader::with_capacity(CHUNK_BYTES, file);
        let bytes: Box<dyn Read> = match file.fill_buf()?.starts_with(&GZIP_MAGIC) {
            true => Box::new(MultiGzDecoder::new(file)),
            false => Box::new(file),
        };
        let mut text = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes)
            .take(most_bytes);
        let mut start = Vec::new();
        text.by_ref().take(START_BYTES).read_to_end(&mut start)?;
        if let Some(what) = not_csv(&start) {
            return Err(io::Error::other(what));
        }
        self.feed(&start);
        let mut text = BufReader::with_capacity(CHUNK_BYTES, text);
        loop {
            let chunk = text.fill_buf()?;
            if chunk.is_empty() {
                return Ok(());
            }
            self.feed(chunk);
            let length = chunk.len();
            text.consume(length);
        }
    }

    fn feed(&mut self, mut input: &[u8]) {
        self.quotes.feed(input);
        let (mut text, mut ends) = ([0; 4096], [0; 256]);
        while !input.is_empty() {
            let (result, read, bytes, fields) =
                self.reader.read_record(input, &mut text, &mut ends);
            self.open = (
                self.open.0.saturating_add(fields),
                self.open.1 || !text[..bytes].trim_ascii().is_empty(),
            );
            if self.records > 0 {
                self.record_bytes += read as u64;
            }
            if result == ReadRecordResult::Record {
                self.last_end = self.reader.line() - u64::from(input[..read].ends_with(b"\n"));
                self.end_record();
            }
            input = &input[read..];
        }
    }

    fn end_record(&mut self) {
        let (fields, has_text) = std::mem::take(&mut self.open);
        // In a file of one column, this may be a record whose only value is missing.
        if fields == 1 && !has_text && self.header_fields != 1 {
            return;
        }
        self.records += 1;
        if self.records == 1 {
            self.header_fields = fields;
        }
        if fields != self.header_fields {
            self.first_ragged.get_or_insert((self.last_end, fields));
        } else if !has_text {
            self.first_empty.get_or_insert(self.last_end);
        }
    }

    /// Ends the last record. Gives the line and the cause of any doubt about the count.
    fn finish(&mut self) -> Option<(u64, String)> {
        self.feed(b"\n");
        let unclosed = self
            .quotes
            .unclosed()
            .map(|line| (line, "a quote on this line is never closed".into()));
        let ragged = self.first_ragged.map(|(line, fields)| {
            let header = self.header_fields;
            (
                line,
                format!("the number of fields is {fields} here, but {header} in the header"),
            )
        });
        unclosed
            .or(ragged)
            .or((self.records == 0).then(|| (1, "it is empty, without even a header".into())))
    }
}
