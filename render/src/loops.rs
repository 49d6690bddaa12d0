//! What loops gain: unpacking, cross products, and a limit on their steps.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tera::{Delimiters, Error, Kwargs, State, Tera, TeraResult, Value};

use crate::prepare::Edit;
use crate::scan::{Piece, Word};

/// The loop steps of one rendering. A loop that writes nothing would pass the limit on output.
pub(crate) struct Steps {
    taken: AtomicUsize,
    limit: usize,
}

impl Steps {
    pub(crate) fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { taken: AtomicUsize::new(0), limit })
    }

    pub(crate) fn reset(&self) {
        self.taken.store(0, Ordering::Relaxed);
    }

    fn take(&self, count: usize) -> TeraResult<()> {
        if count > self.limit || self.taken.fetch_add(count, Ordering::Relaxed) > self.limit - count
        {
            return Err(Error::message(format!(
                "the loops of this template take over {} steps; shorten them, or raise `max_output`",
                self.limit
            )));
        }
        Ok(())
    }
}

pub(crate) fn register(tera: &mut Tera, steps: &Arc<Steps>) {
    let counted = Arc::clone(steps);
    tera.register_filter("__rows", move |rows: Value, arguments: Kwargs, _: &State<'_>| {
        counted.take(rows.len().unwrap_or(0))?;
        unpackable(rows, arguments.must_get("width")?)
    });
    let counted = Arc::clone(steps);
    tera.register_function(
        "product",
        move |arguments: Kwargs, _: &State<'_>| -> TeraResult<Value> {
            let lists = lists(&arguments)?;
            counted.take(
                lists.iter().fold(1, |count: usize, list| count.saturating_mul(list.len())),
            )?;
            let rows = lists.iter().fold(vec![Vec::new()], |rows: Vec<Vec<Value>>, list| {
                let longer = |row: Vec<Value>| {
                    list.iter().map(move |item| row.iter().chain([item]).cloned().collect())
                };
                rows.into_iter().flat_map(longer).collect()
            });
            Ok(table(rows))
        },
    );
    tera.register_function("zip", |arguments: Kwargs, _: &State<'_>| {
        let lists = lists(&arguments)?;
        let lengths: Vec<usize> = lists.iter().map(Vec::len).collect();
        let len = lengths.first().copied().unwrap_or(0);
        if lengths.iter().any(|&other| other != len) {
            return Err(Error::message(format!(
                "`zip` needs lists of one length, not {lengths:?}"
            )));
        }
        Ok(table((0..len).map(|at| lists.iter().map(|list| list[at].clone()).collect())))
    });
}

fn table(rows: impl IntoIterator<Item = Vec<Value>>) -> Value {
    rows.into_iter().map(Value::from).collect::<Vec<_>>().into()
}

fn lists(arguments: &Kwargs) -> TeraResult<Vec<Vec<Value>>> {
    let of = arguments.must_get::<Value>("of")?;
    let list = |value: &Value| value.as_array().map(<[Value]>::to_vec);
    of.as_array()
        .and_then(|lists| lists.iter().map(list).collect())
        .ok_or_else(|| Error::message("`of` takes a list of lists, as in `of=[Ints, Real]`"))
}

/// `rows` as lists of `width` values. A map gives its keys and values.
fn unpackable(rows: Value, width: usize) -> TeraResult<Value> {
    if width == 1 {
        return Ok(rows);
    }
    let rows = match rows.as_map() {
        Some(map) => table(map.iter().map(|(key, value)| vec![key.clone().into(), value.clone()])),
        None => rows,
    };
    let fits = |row: &&Value| row.as_array().is_some_and(|row| row.len() == width);
    match rows.as_array().map_or(Some(&rows), |rows| rows.iter().find(|row| !fits(row))) {
        Some(row) => {
            Err(Error::message(format!("this loop unpacks {width} values, but got `{row}`")))
        }
        None => Ok(rows),
    }
}

/// The names that a `for` tag binds, and the words of what it loops over.
pub(crate) fn header<'a>(tag: &'a Piece<'a>) -> Option<(Vec<Word<'a>>, &'a [Word<'a>])> {
    let split = tag.words.iter().position(|word| word.text == "in")?;
    let names: Vec<Word<'_>> = tag.words.get(1..split)?.iter().copied().step_by(2).collect();
    let has_commas = tag.words[1..split].iter().skip(1).step_by(2).all(|word| word.text == ",");
    (has_commas && !names.is_empty() && names.iter().all(|name| name.is_name()))
        .then(|| (names, &tag.words[split + 1..]))
}

/// The edits that count and unpack the rows of a `for` tag.
pub(crate) fn unpack(tag: &Piece<'_>, delimiters: &Delimiters) -> Option<Vec<Edit>> {
    let (names, rows) = header(tag)?;
    let rows = rows.first()?.start..rows.last()?.end();
    let mut edits = vec![Edit::before(rows.clone(), "(")];
    let mut tail = format!(") | __rows(width={})", names.len());
    if let [first, .., last] = names[..] {
        edits.push(Edit::replace(first.start..last.end(), "__row"));
        let Delimiters { block_start, block_end, .. } = delimiters;
        for (at, name) in names.iter().enumerate() {
            tail += &format!(" {block_end}{block_start} set {} = __row[{at}] ", name.text);
        }
    }
    edits.push(Edit::after(rows, tail));
    Some(edits)
}
