//! Stepping, steering and storing a chain.

use std::ops::ControlFlow;

use ndarray::{Array2, Axis};
use punchcut::threads;
use punchcut_kernels::Error;
use punchcut_kernels::model::{Monitor, Saved};
use punchcut_kernels::topics::{Corpus, GibbsLda, Precision};

use crate::common::stored;
use crate::themed;

fn assert_consistent(model: &GibbsLda) {
    let (corpus, count) = (model.corpus(), model.n_components());
    let mut words = Array2::<u32>::zeros((count, corpus.n_words()));
    let mut documents = Array2::<u32>::zeros((corpus.lengths().len(), count));
    let mut topics = model.assignments().into_iter().map(usize::from);
    for (document, tokens) in corpus.documents().enumerate() {
        for (&word, topic) in tokens.iter().zip(&mut topics) {
            words[[topic, word as usize]] += 1;
            documents[[document, topic]] += 1;
        }
    }
    assert_eq!(model.topic_counts(), words.sum_axis(Axis(1)).to_vec());
    assert_eq!((model.topic_word_counts(), model.doc_topic_counts()), (words, documents));
    assert!(model.log_likelihood().is_finite());
}

#[test]
fn counts_stay_consistent() {
    let corpus = themed(20);
    for count in [1, 2, 8, 9, 16, 17, 33, 48, 49, 200] {
        for (blocks, alpha, beta) in
            [(1, 1e-12, 1e-12), (3, 1e6, 1e-12), (4, 1e-12, 1e6), (50, 0.1, 0.01)]
        {
            for precision in [Precision::Single, Precision::Double] {
                let params = GibbsLda::params(count).alpha(alpha).beta(beta).precision(precision);
                let mut model = params.n_blocks(blocks).n_iter(0).fit(&corpus).unwrap();
                for _ in 0..3 {
                    model.sweep();
                    assert_consistent(&model);
                }
            }
        }
    }
}

#[test]
fn counts_widen_before_they_overflow() {
    for (size, blocks) in [(65_535, 1), (65_536, 2)] {
        let one_word = Corpus::from_tokens(vec![[0]; size], 1).unwrap();
        let one_document =
            Corpus::from_tokens([(0..size as u32).map(|at| at % 9).collect::<Vec<_>>()], 9);
        for (corpus, count) in [(one_word, 2), (one_document.unwrap(), 60)] {
            let mut model = GibbsLda::params(count).n_iter(0).fit(&corpus).unwrap();
            model.set_assignments(&vec![1; size]).unwrap();
            assert_consistent(&model);
            model.sweep();
            assert_consistent(&model);
            assert_eq!(model.n_blocks(), blocks);
        }
    }
}

#[test]
fn threads_change_no_bit_and_seeds_do() {
    let (corpus, params) = (themed(2000), GibbsLda::params(7).n_blocks(3).n_iter(3));
    let on = |count| threads::with_count(Some(count), || params.fit(&corpus).unwrap().to_bytes());
    assert!(on(1) == on(2) && on(1) == on(5));
    assert!(on(1) != params.random_state(1).fit(&corpus).unwrap().to_bytes());
}

#[test]
fn a_loaded_chain_resumes_to_the_same_bits() {
    for count in [5, 70] {
        let mut model = GibbsLda::params(count).n_blocks(2).n_iter(4).fit(&themed(30)).unwrap();
        model.pin(3, 1).unwrap();
        model.sweep();
        let mut loaded = GibbsLda::from_bytes(&model.to_bytes()).unwrap();
        model.run(3, &Monitor::default()).unwrap();
        (0..3).for_each(|_| loaded.sweep());
        assert!(model.to_bytes() == loaded.to_bytes());
    }
}

#[test]
fn a_pinned_word_stays_until_it_is_freed() {
    let mut model = GibbsLda::params(6).beta(5.0).n_blocks(2).n_iter(2).fit(&themed(30)).unwrap();
    let elsewhere =
        |model: &GibbsLda| model.topic_word_counts().column(12).iter().take(5).sum::<u32>();
    model.pin(12, 5).unwrap();
    model.run(5, &Monitor::default()).unwrap();
    assert_consistent(&model);
    assert_eq!(elsewhere(&model), 0);
    let error = model.set_assignments(&vec![0; model.corpus().tokens().len()]).unwrap_err();
    assert!(error.to_string().contains("word 12 is pinned"), "{error}");
    model.unpin(12).unwrap();
    model.sweep();
    assert_consistent(&model);
    assert!(elsewhere(&model) > 0);
}

#[test]
fn a_monitor_stops_the_sweeps() {
    let monitor =
        Monitor::new(
            |at| if at.done < 2 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) },
        );
    let mut model = GibbsLda::params(3).n_iter(0).fit(&themed(5)).unwrap();
    assert!(matches!(model.run(9, &monitor), Err(Error::Stopped)));
    assert_eq!(model.log_likelihoods().len(), 2);
}

#[test]
fn the_stored_model_still_opens() {
    let fresh = GibbsLda::params(2).n_iter(20).fit(&themed(12)).unwrap();
    let mut model = stored("gibbs_lda", &fresh);
    assert_eq!(model.corpus(), &themed(12));
    assert!((model.log_likelihood() / model.log_likelihoods()[19] - 1.0).abs() < 1e-12);
    model.sweep();
    assert_consistent(&model);
}
