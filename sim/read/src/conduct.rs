//! What the files say of a node beyond its keys, as far as it bears on which edits keep its results.

#[derive(Default)]
pub(crate) struct Conduct {
    /// Whether its results depend on the order of its rows.
    pub sees_order: bool,
    /// Whether a second run of it may give other rows.
    pub is_volatile: bool,
    /// For a source, the nodes that may write what it reads.
    pub written_by: Vec<String>,
}
