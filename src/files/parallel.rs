//! Work on all cores, in pieces so small that no thread ends long after the others.

use rayon::prelude::*;

const PIECES_PER_THREAD: usize = 16;

/// The most of these items that a thread should take at once. rayon's own pieces may be a quarter of all.
pub fn piece_size(items: usize) -> usize {
    let pieces = PIECES_PER_THREAD * rayon::current_num_threads();
    items.div_ceil(pieces).max(1)
}

/// The result for each Cluster in order, until `go_on` says no.
///
/// The Clusters of one piece share their locators, each of which parses a class's file anew.
pub fn judge_each<T: Sync, L, R: Send>(
    clusters: &[T],
    locators: impl Fn() -> L + Sync + Send,
    judge: impl Fn(&T, &mut L) -> R + Sync,
    go_on: &(dyn Fn() -> bool + Sync),
) -> Vec<R> {
    let pieces = clusters.par_iter().with_max_len(piece_size(clusters.len()));
    let results = pieces.map_init(locators, |locators, it| {
        go_on().then(|| judge(it, locators))
    });
    // With one result for each Cluster, both steps write in place.
    let results: Vec<_> = results.collect();
    results.into_iter().map_while(|it| it).collect()
}
