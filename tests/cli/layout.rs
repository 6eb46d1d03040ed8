use snowmint::Layout;

use crate::{Run, User};

#[test]
fn a_layout_is_drawn_with_its_limits() {
    let expected = "\
twitter
  bits     |0|ttttttttttttttttttttttttttttttttttttttttt|ddddd|wwwww|ssssssssssss|
  text     time=41,datacenter=5,worker=5,sequence=12,tick=1ms,epoch=2010-11-04T01:42:54.657Z
  expires  2080-07-10T17:30:30.209Z
  nodes    1,024
  rate     4,096,000 IDs a second on each node
";
    for line in
        ["layout Twitter", "layout --layout twitter", &format!("layout {}", Layout::TWITTER)]
    {
        assert_eq!(User::new().run(line).ok(), expected);
    }
    User::new().run("layout time=41,sequence=30,epoch=0s").assert_refused("at most 64 bits");
}

#[test]
fn with_no_argument_every_preset_is_drawn_in_64_bits() {
    let text = User::new().command("layout").env("SNOWMINT_LAYOUT", "tsid").ran().ok();
    let drawings: Vec<Vec<_>> = text.split("\n\n").map(|text| text.lines().collect()).collect();
    assert_eq!(drawings.len(), Layout::presets().count());
    for (lines, (name, _)) in drawings.iter().zip(Layout::presets()) {
        let bits: usize = lines[1].split('|').skip(1).map(str::len).sum();
        assert_eq!((lines[0], bits), (name, 64));
    }
}
