//! `decode --keep-columns`.

use crate::{Ran, User};

const ID: &str = "4194304000004097";
const VALUES: &str = "1000000000,1970-01-12T13:46:40.000Z,1,1";

fn run(flags: &str, text: &str) -> Ran {
    let line = "decode --layout time=41,node=10,sequence=12,epoch=0s --keep-columns";
    User::new().run_on(&format!("{line} {flags}"), text.replace("$ID", ID))
}

#[test]
fn every_row_stays_in_place_with_the_values_after_its_own_cells() {
    let ran = run("--column id", "id,time\n$ID,\"a,\nb\"\nNULL,c\nlost,d\n$ID\n$ID,e,f\n");
    let id = format!("\"=\"\"{ID}\"\"\"");
    let expected = format!(
        "id,time,unix_ms,decoded_time,node,sequence\n{id},\"a,\nb\",{VALUES}\nNULL,c,,,,\n\
        lost,d,,,,\n{id},,{VALUES}\n{id},e,,,,,f\n"
    );
    assert_eq!((ran.status, ran.out, ran.err.lines().count()), (Some(1), expected, 2));
}

#[test]
fn cells_stay_text_in_a_spreadsheet() {
    let out =
        run("--column 1 --dialect escaped", "$ID\t=1+1\t@a\t-1,5\ta\\\tb\\nc\\\\\t\\N\n").ok();
    let values = VALUES.replace(',', "\t");
    assert_eq!(out, format!("\"=\"\"{ID}\"\"\"\t'=1+1\t'@a\t-1,5\t\"a\tb\nc\\\"\t\\N\t{values}\n"));
}
