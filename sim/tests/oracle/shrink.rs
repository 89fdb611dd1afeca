//! Making a failing process as small as it will go.

use forebay_reference::{parts, with_ports};
use forebay_sim::process::{Capacity, Draft, Hold, Keep, Node, Passes, Rows, Step, Write};

pub fn shrink(mut draft: Draft, fails: impl Fn(&Draft) -> bool) -> Draft {
    let open = |draft: &Draft| Some(draft.clone().build().ok()?.open_sources().count());
    let most_open = open(&draft);
    let is_valid = |draft: &Draft| open(draft).is_some() && open(draft) <= most_open;
    while let Some(next) =
        simpler(&draft).find(|next| *next != draft && is_valid(next) && fails(next))
    {
        draft = next;
    }
    draft
}

fn changed<T: Clone>(old: &T, change: impl FnOnce(&mut T)) -> T {
    let mut new = old.clone();
    change(&mut new);
    new
}

fn without_one<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    (0..items.len()).map(|index| [&items[..index], &items[index + 1..]].concat())
}

fn simpler(draft: &Draft) -> impl Iterator<Item = Draft> + use<> {
    let mut drafts: Vec<Draft> = without_one(&draft.nodes)
        .map(|nodes| changed(draft, |draft| draft.nodes = nodes))
        .collect();
    for (index, node) in draft.nodes.iter().enumerate() {
        let with_node = |node| changed(draft, |draft| draft.nodes[index] = node);
        drafts.extend(simpler_nodes(node).into_iter().map(with_node));
    }
    for name in draft.queues.keys() {
        drafts.push(changed(draft, |draft| drop(draft.queues.remove(name))));
    }
    for (name, channel) in &draft.channels {
        let mut simpler = [channel.clone(), channel.clone()];
        simpler[0].initial = 0;
        if let Capacity::Items(items) = &mut simpler[1].capacity {
            *items /= 2;
        }
        drafts.extend(simpler.map(|channel| {
            changed(draft, |draft| {
                drop(draft.channels.insert(name.clone(), channel))
            })
        }));
    }
    for name in draft.permits.keys() {
        drafts.push(changed(draft, |draft| drop(draft.permits.remove(name))));
    }
    for name in draft.variables.keys() {
        drafts.push(changed(draft, |draft| drop(draft.variables.remove(name))));
    }
    drafts.push(changed(draft, |draft| draft.bufferlen -= 1));
    drafts.push(forebay_reference::threshold::lower_limits(draft));
    drafts.into_iter().map(|mut draft| {
        let nodes = with_ports(&draft).nodes;
        let is_used = |name: &String| {
            (nodes.iter()).any(|node| node.inputs.contains(name) || node.outputs.contains(name))
        };
        draft.queues.retain(|name, _| is_used(name));
        draft.channels.retain(|name, _| is_used(name));
        draft
    })
}

fn simpler_nodes(node: &Node) -> Vec<Node> {
    let plainer: [fn(&mut Node); 10] = [
        |node| node.daemon = false,
        |node| node.most = None,
        |node| node.passes = Passes::First,
        |node| node.after.clear(),
        |node| node.threads -= 1,
        |node| node.skip /= 2,
        |node| node.keep = Keep::All,
        |node| node.copies = 1,
        |node| node.hold = Hold::Rows(0),
        |node| node.write = Write::All,
    ];
    let mut nodes = Vec::from(plainer.map(|change| changed(node, change)));
    nodes.extend(without_one(&node.inputs).map(|inputs| node.clone().inputs(inputs)));
    nodes.extend(without_one(&node.outputs).map(|outputs| node.clone().outputs(outputs)));
    if let Rows::Exactly(rows @ 1..) = node.rows {
        nodes.extend([rows / 2, rows - rows.div_ceil(16)].map(|rows| node.clone().rows(rows)));
    }
    for steps in simpler_steps(node.script.as_deref().unwrap_or_default()) {
        nodes.push(changed(node, |node| node.script = Some(steps)));
    }
    nodes
}

fn simpler_steps(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut scripts: Vec<Vec<Step>> = without_one(steps).collect();
    for index in 0..steps.len() {
        if let Step::Select { priority, arms } = &steps[index] {
            let selects = without_one(arms).map(|arms| (*priority, arms));
            for (priority, arms) in selects.chain([(false, arms.clone())]) {
                let select = Step::Select { priority, arms };
                scripts.push(changed(&steps.to_vec(), |steps| steps[index] = select));
            }
        }
        for (part, inner) in parts(&mut steps[index].clone()).into_iter().enumerate() {
            scripts.push([&steps[..index], inner, &steps[index + 1..]].concat());
            for simpler in simpler_steps(inner) {
                let replace = |steps: &mut Vec<Step>| *parts(&mut steps[index])[part] = simpler;
                scripts.push(changed(&steps.to_vec(), replace));
            }
        }
    }
    scripts
}
