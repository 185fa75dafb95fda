//! Writes formulas as text, parses them into trees of boxes, and indexes them by their variables.
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::iter::Peekable;
use std::rc::Rc;

const BATCHES: usize = 12;
const FORMULAS_EACH: usize = 20_000;

enum Formula {
    Variable(String),
    Call(String, Vec<Formula>),
    Negation(Box<Formula>),
}

struct Random(u64);

impl Random {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.0 >> 33) % bound
    }
}

fn write(random: &mut Random, depth: u64) -> String {
    match if depth == 0 { 0 } else { random.below(4) } {
        0 => format!("cell_{}", random.below(5000)),
        1 => format!("- {}", write(random, depth - 1)),
        _ => {
            let arguments: Vec<String> = (0..=random.below(3))
                .map(|_| write(random, depth - 1))
                .collect();
            format!("( f{} {} )", random.below(20), arguments.join(" "))
        }
    }
}

fn parse(words: &mut Peekable<impl Iterator<Item = String>>) -> Option<Formula> {
    let word = words.next()?;
    Some(match word.as_str() {
        "-" => Formula::Negation(Box::new(parse(words)?)),
        "(" => {
            let function = words.next()?;
            let mut arguments = Vec::new();
            while words.next_if(|word| word == ")").is_none() {
                arguments.push(parse(words)?);
            }
            Formula::Call(function, arguments)
        }
        _ => Formula::Variable(word),
    })
}

fn collect_names(formula: &Formula, names: &mut BTreeSet<String>) {
    match formula {
        Formula::Variable(name) => {
            names.insert(name.clone());
        }
        Formula::Call(function, arguments) => {
            names.insert(function.to_uppercase());
            for argument in arguments {
                collect_names(argument, names);
            }
        }
        Formula::Negation(inner) => collect_names(inner, names),
    }
}

fn main() {
    let mut random = Random(1);
    let mut uses: BTreeMap<String, usize> = BTreeMap::new();
    for _ in 0..BATCHES {
        let mut index: HashMap<String, Vec<Rc<Formula>>> = HashMap::new();
        for _ in 0..FORMULAS_EACH {
            let text = write(&mut random, 4);
            let mut words = text.split(' ').map(String::from).peekable();
            let formula = Rc::new(parse(&mut words).expect("a formula that we wrote"));
            let mut names = BTreeSet::new();
            collect_names(&formula, &mut names);
            for name in names {
                index.entry(name).or_default().push(Rc::clone(&formula));
            }
        }
        for (name, formulas) in index {
            *uses.entry(name).or_default() += formulas.len();
        }
    }
    println!("{}", uses.values().sum::<usize>());
}
