//! The largest input that is read. [`forebay_model::process::limits`] bounds the process itself.

/// The bytes of a YAML or JSON file, and of the text that its aliases expand to.
pub const YAML_BYTES: usize = 4 << 20;
/// The keys and values of a YAML file, with its aliases expanded.
pub const YAML_VALUES: usize = 500_000;
/// How deep the lists and maps of a YAML file may nest.
pub const YAML_DEPTH: usize = 150;
/// The bytes of a stream file, and of all the subprocess bodies that it expands to.
pub const STREAM_BYTES: usize = 2 << 20;
/// The queues and signals that a stream file's nodes name, and likewise their waits for each other.
pub const STREAM_LINKS: usize = 250_000;
/// The bytes of a name in a stream file.
pub const NAME_BYTES: usize = 256;
/// How deep subprocesses may nest.
pub const SUBPROCESS_DEPTH: usize = 16;
/// The bytes of all the stream files that are searched for a subprocess.
pub const SEARCHED_BYTES: usize = 8 << 20;
/// The files and folders that one search looks at.
pub const FOLDER_ENTRIES: usize = 200_000;
/// The words and signs of one SQL statement.
pub const SQL_TOKENS: usize = 20_000;
/// How deep the expressions and queries of a SQL statement may nest.
pub const SQL_DEPTH: usize = 50;
/// The tables of one SQL statement, with each use of a CTE expanded.
pub const SQL_TABLES: usize = 256;
/// The calls and rows of one recording, with its loops unfolded.
pub const RECORDED_ROWS: u64 = 10_000_000;
/// How deep a recording's loops may nest.
pub const RECORDED_DEPTH: usize = 40;
