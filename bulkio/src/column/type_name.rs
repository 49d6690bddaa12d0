//! From the name of a C++ type to how ROOT streams it.

use super::nested::{Length, Number, Streamed};
use crate::Result;
use crate::dtypeshape::check_depth;
use crate::format::streamers::code;

/// None if it is or holds a class, a pointer or an enum.
pub(super) fn parse(name: &str) -> Result<Option<Streamed>> {
    parse_at(name, 0)
}

fn parse_at(name: &str, depth: usize) -> Result<Option<Streamed>> {
    check_depth(depth, "containers")?;
    let name = name.trim().trim_start_matches("const ").trim_start_matches("std::");
    let Some((template, inside)) = name.strip_suffix('>').and_then(|name| name.split_once('<'))
    else {
        return Ok(simple(name));
    };
    // The arguments after the elements' types are allocators, hashes and orders.
    let (first, rest) = split_argument(inside);
    let pair = || -> Result<_> {
        let halves = parse_at(first, depth + 1)?.zip(parse_at(split_argument(rest).0, depth + 1)?);
        Ok(halves.map(|(first, second)| Box::new([first, second])))
    };
    let list = |element: Option<Streamed>| element.map(|element| Streamed::List(element.into()));
    Ok(match template.trim_start_matches("unordered_") {
        "vector" | "deque" | "list" | "forward_list" | "set" | "multiset"
        | "ROOT::VecOps::RVec" | "ROOT::RVec" => list(parse_at(first, depth + 1)?),
        "bitset" => list(simple("bool")),
        "map" | "multimap" => pair()?.map(Streamed::Map),
        "pair" => pair()?.map(Streamed::Pair),
        _ => None,
    })
}

/// The first of a template's arguments, and the others.
fn split_argument(arguments: &str) -> (&str, &str) {
    let mut depth = 0_isize;
    let split = arguments.split_once(|letter| {
        depth += isize::from(letter == '<') - isize::from(letter == '>');
        letter == ',' && depth == 0
    });
    split.unwrap_or((arguments, ""))
}

fn simple(name: &str) -> Option<Streamed> {
    let code = match name {
        "string" => return Some(Streamed::Text(Length::AfterHeader)),
        "TString" => return Some(Streamed::Text(Length::Short)),
        "char" | "signed char" | "Char_t" | "int8_t" => 1,
        "short" | "Short_t" | "int16_t" => 2,
        "int" | "Int_t" | "int32_t" => 3,
        "long" | "long long" | "Long_t" | "Long64_t" | "int64_t" => 4,
        "float" | "Float_t" => 5,
        "double" | "Double_t" => 8,
        "Double32_t" => code::DOUBLE32,
        "unsigned char" | "UChar_t" | "uint8_t" => 11,
        "unsigned short" | "UShort_t" | "uint16_t" => 12,
        "unsigned" | "unsigned int" | "UInt_t" | "uint32_t" => 13,
        "unsigned long" | "unsigned long long" | "ULong_t" | "ULong64_t" | "uint64_t" => 14,
        "bool" | "Bool_t" => 18,
        "Float16_t" => code::FLOAT16,
        _ => return None,
    };
    Number::of(code, "").map(Streamed::Number)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(name: &str) -> Option<String> {
        parse(name).unwrap().map(|kind| kind.layout().to_string())
    }

    #[test]
    fn allocators_and_orders_are_ignored() {
        let adopted = "vector<float,ROOT::Detail::VecOps::RAdoptAllocator<float> >";
        assert_eq!(layout(adopted).unwrap(), "list of f32");
        let ordered = "std::map<pair<int,int>, const TString, greater<pair<int,int> > >";
        assert_eq!(layout(ordered).unwrap(), "list of {_0: {_0: i32, _1: i32}, _1: string}");
        for refused in ["vector<Track>", "vector<int*>", "vector<int>*", "map<int>", "vector<"] {
            assert_eq!(layout(refused), None, "{refused}");
        }
    }

    #[test]
    fn nesting_has_a_limit() {
        let nested = |depth| format!("{}int{}", "vector<".repeat(depth), ">".repeat(depth));
        assert!(layout(&nested(32)).is_some());
        assert!(parse(&nested(100_000)).unwrap_err().to_string().contains("over 32 deep"));
    }
}
