//! The recording's file, as words in shared memory. The system writes them out however the process
//! ends, so there is no moment at which a crash or a kill loses the recording.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use memmap2::{MmapOptions, MmapRaw};

use super::format::{self, header};

/// The file grows by this many bytes at a time.
const GROWTH: usize = 1 << 14;

pub(super) struct Words {
    file: File,
    /// Covers the largest file, so that it never moves.
    map: MmapRaw,
    /// The words that the file holds so far.
    backed: usize,
}

impl Words {
    pub(super) fn create(path: &Path) -> io::Result<Self> {
        let file = File::create_new(path)?;
        if cfg!(windows) {
            // There a map cannot reach past the end of its file.
            file.set_len(format::MOST_BYTES as u64)?;
        }
        let map = MmapOptions::new().len(format::MOST_BYTES).map_raw(&file)?;
        let mut words = Self {
            file,
            map,
            backed: 0,
        };
        words.grow_to(header::WORDS)?;
        words.set(header::VERSION, format::VERSION);
        words.set(header::USED, header::WORDS as u64);
        words.set(header::MAGIC, format::MAGIC);
        Ok(words)
    }

    /// Writes zeros, where setting the length would leave a full disk to be met by a store.
    fn grow_to(&mut self, words: usize) -> io::Result<()> {
        if words > format::MOST_BYTES / 8 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        while self.backed < words {
            self.file.write_all(&[0; GROWTH])?;
            self.backed += GROWTH / 8;
        }
        Ok(())
    }

    fn word(&self, at: usize) -> &AtomicU64 {
        assert!(at < self.backed);
        // SAFETY: `grow_to` keeps `backed` within both the file and the map, which starts at a page
        // and lives as long as `self`. This process reaches it only through these atomics, and the
        // file is one that it created, which `probe` only reads. If another process shortened it, an
        // access would end this one with SIGBUS.
        unsafe { AtomicU64::from_ptr(self.map.as_mut_ptr().cast::<u64>().add(at)) }
    }

    pub(super) fn get(&self, at: usize) -> u64 {
        // Ordering: the recorder's lock orders every writer.
        u64::from_le(self.word(at).load(Relaxed))
    }

    pub(super) fn set(&mut self, at: usize, value: u64) {
        // Ordering: no earlier store may come after this one, or a kill between the two would leave
        // a reference to what was never written.
        self.word(at).store(value.to_le(), Release);
    }

    /// Adds a record, and gives its place. `None` if the file can grow no more.
    pub(super) fn append(&mut self, kind: u64, body: &[u64]) -> Option<usize> {
        let at = self.get(header::USED) as usize;
        let end = at + 1 + body.len();
        self.grow_to(end).ok()?;
        self.set(at, kind | (body.len() as u64) << 8);
        for (place, &word) in (at + 1..).zip(body) {
            self.set(place, word);
        }
        self.set(header::USED, end as u64);
        Some(at)
    }

    pub(super) fn append_text(&mut self, text: &str) -> Option<usize> {
        let mut body = vec![text.len() as u64];
        body.extend(text.as_bytes().chunks(8).map(|bytes| {
            let mut word = [0; 8];
            word[..bytes.len()].copy_from_slice(bytes);
            u64::from_le_bytes(word)
        }));
        self.append(format::kind::TEXT, &body)
    }
}
