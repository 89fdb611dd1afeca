//! The generators must keep producing the cases that the comparisons rely on.

use forebay_reference::*;

#[test]
fn every_family_is_valid_whatever_the_dice_give() {
    for family in [small, contended, scripted, racy, medium, tangled, realistic] {
        let constants = [0, 1, 99, u64::MAX].map(|roll| Dice::new(move |_| roll));
        for mut dice in (0..500).map(Dice::seeded).chain(constants) {
            let draft = family(&mut dice);
            opened(&mut dice, &draft).build().unwrap();
            assert_eq!(draft.build().unwrap().open_sources().count(), 0);
        }
    }
}

#[test]
fn realistic_processes_have_20_to_200_nodes() {
    for seed in 0..1_000 {
        assert!((20..=200).contains(&realistic(&mut Dice::seeded(seed)).nodes.len()));
    }
}
