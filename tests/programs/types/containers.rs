//! Puts an Item in each of the library's containers and wrappers. An Item's Mark is owned by the
//! name of the field that holds the container, and is all that the phase "marks" has.
#![allow(dead_code, clippy::linkedlist, clippy::type_complexity)]

use std::any::Any;
use std::cell::{Cell, RefCell, UnsafeCell};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::ffi::{CString, OsString};
use std::future::Future;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::raw::{c_char, c_void};
use std::path::PathBuf;
use std::pin::Pin;
use std::ptr::NonNull;
use std::rc::{Rc, Weak};
use std::sync::atomic::AtomicPtr;
use std::sync::{Arc, Mutex, RwLock};

extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
}

/// Calls a function of heapsake.h that takes at most a name and a pointer.
fn call(function: &str, name: &str, pointer: *const c_void) {
    type Function = extern "C" fn(*const c_char, *const c_void);
    let (function, name) = (CString::new(function).unwrap(), CString::new(name).unwrap());
    let address = unsafe { dlsym(std::ptr::null_mut(), function.as_ptr()) };
    assert!(!address.is_null());
    unsafe { std::mem::transmute::<*mut c_void, Function>(address)(name.as_ptr(), pointer) }
}

fn marked<T>(owner: &str, make: impl FnOnce() -> T) -> T {
    call("heapsake_phase_begin", "marks", std::ptr::null());
    call("heapsake_owner_push", owner, std::ptr::null());
    let made = make();
    call("heapsake_owner_pop", "", std::ptr::null());
    call("heapsake_phase_end", "", std::ptr::null());
    made
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Mark([u64; 4]);

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Item {
    number: u64,
    mark: Box<Mark>,
}

fn item(owner: &str) -> Item {
    let mark = marked(owner, || Box::new(Mark([0; 4])));
    Item { number: 7, mark }
}

#[repr(align(64))]
struct Aligned(Item);

enum Shape {
    Empty,
    Named { item: Item },
}

/// It leads back to itself through a table's entries.
enum Json {
    Leaf(Item),
    Object(HashMap<u8, Json>),
}

struct All {
    vec: Vec<Item>,
    deque: VecDeque<Item>,
    heap: BinaryHeap<Item>,
    list: LinkedList<Item>,
    hash_map: HashMap<u8, Item>,
    hash_set: HashSet<Item>,
    recursive: HashMap<u8, Json>,
    tree_map: BTreeMap<u8, Item>,
    tree_set: BTreeSet<Item>,
    tall_tree: BTreeMap<u8, Option<Item>>,
    boxed: Box<Item>,
    boxed_slice: Box<[Item]>,
    boxed_any: Box<dyn Any>,
    closure: Box<dyn Fn() -> u64>,
    future: Pin<Box<dyn Future<Output = u64>>>,
    rc: Rc<RefCell<Item>>,
    rc_slice: Rc<[Item]>,
    rc_any: Rc<dyn Any>,
    rc_aligned: Rc<Aligned>,
    weak: Weak<Item>,
    arc: Arc<Mutex<Item>>,
    arc_slice: Arc<[Item]>,
    string: String,
    path: PathBuf,
    os_string: OsString,
    c_string: CString,
    boxed_str: Box<str>,
    rc_str: Rc<str>,
    arc_str: Arc<str>,
    option: Option<Item>,
    cell: Cell<Item>,
    unsafe_cell: UnsafeCell<Item>,
    lock: RwLock<Item>,
    uninit: MaybeUninit<Item>,
    manual: ManuallyDrop<Item>,
    non_null: NonNull<Item>,
    atomic: AtomicPtr<Item>,
    reference: &'static [Item],
    tuple: (u8, Item),
    shape: Shape,
}

async fn wait(item: Item) -> u64 {
    item.number + item.mark.0[0]
}

impl All {
    fn new() -> Self {
        let captured = item("closure");
        let kept = ManuallyDrop::new(Rc::new(item("weak")));
        let inner = Json::Object([(1, Json::Leaf(item("recursive")))].into());
        let mut tall_tree: BTreeMap<_, _> = (1..40).map(|key| (key, None)).collect();
        tall_tree.insert(0, Some(item("tall_tree")));
        All {
            vec: vec![item("vec")],
            deque: [item("deque")].into(),
            heap: [item("heap")].into(),
            list: [item("list")].into(),
            hash_map: [(1, item("hash_map"))].into(),
            hash_set: [item("hash_set")].into(),
            recursive: [(1, inner)].into(),
            tree_map: [(1, item("tree_map"))].into(),
            tree_set: [item("tree_set")].into(),
            tall_tree,
            boxed: Box::new(item("boxed")),
            boxed_slice: Box::new([item("boxed_slice")]),
            boxed_any: Box::new(item("boxed_any")),
            closure: Box::new(move || std::mem::size_of_val(&captured) as u64),
            future: Box::pin(wait(item("future"))),
            rc: Rc::new(RefCell::new(item("rc"))),
            rc_slice: vec![item("rc_slice")].into(),
            rc_any: Rc::new(item("rc_any")),
            rc_aligned: Rc::new(Aligned(item("rc_aligned"))),
            weak: Rc::downgrade(&kept),
            arc: Arc::new(Mutex::new(item("arc"))),
            arc_slice: vec![item("arc_slice")].into(),
            string: marked("string", || format!("{}", 1234)),
            path: marked("path", || "text".into()),
            os_string: marked("os_string", || "text".into()),
            c_string: marked("c_string", || CString::new("text").unwrap()),
            boxed_str: marked("boxed_str", || "text".into()),
            rc_str: marked("rc_str", || "text".into()),
            arc_str: marked("arc_str", || "text".into()),
            option: Some(item("option")),
            cell: Cell::new(item("cell")),
            unsafe_cell: UnsafeCell::new(item("unsafe_cell")),
            lock: RwLock::new(item("lock")),
            uninit: MaybeUninit::new(item("uninit")),
            manual: ManuallyDrop::new(item("manual")),
            non_null: Box::leak(Box::new(item("non_null"))).into(),
            atomic: AtomicPtr::new(Box::into_raw(Box::new(item("atomic")))),
            reference: Vec::from([item("reference")]).leak(),
            tuple: (1, item("tuple")),
            shape: Shape::Named {
                item: item("shape"),
            },
        }
    }
}

fn main() {
    let all = Box::into_raw(Box::new(All::new()));
    call("heapsake_root", "all", all.cast());
    call("heapsake_checkpoint", "filled", std::ptr::null());
}
