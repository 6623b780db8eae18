use crate::maths::{atan2, fraction, sin_cos, wrap_angle};
use crate::*;

#[test]
fn transposes_swap_rows_and_lanes_at_every_level() {
    let rows: [[f32; 8]; 8] =
        std::array::from_fn(|row| std::array::from_fn(|field| (row * 8 + field) as f32));
    for level in Level::all() {
        let (fields, back) = dispatch!(level, simd => {
            let fields = transpose(simd, rows.map(|row| row.simd_into(simd)));
            let back = scatter_rows(simd, gather_rows(simd, |row| &rows[row][4..]));
            (fields.map(|lanes| lanes.to_array()), back)
        });
        for row in 0..8 {
            assert_eq!(fields.map(|lanes| lanes[row]), rows[row]);
            assert_eq!(back[row], rows[row][4..]);
        }
    }
}

#[test]
fn records_reach_their_own_lanes_at_either_width() {
    #[inline(always)]
    fn check<F: Lanes>(zero: F, rows: &[[f32; 8]; WIDEST]) -> usize {
        let simd = zero.token();
        let eights = F::gather_eights(simd, |lane| rows[lane].simd_into(simd));
        let fours = F::gather_fours(simd, |lane| &rows[lane][4..]);
        let back = F::scatter_fours(fours);
        for lane in 0..F::LEN {
            assert_eq!(eights.map(|field| field[lane]), rows[lane]);
            assert_eq!(fours.map(|field| field[lane]), rows[lane][4..]);
            assert_eq!(back[lane], rows[lane][4..]);
        }
        F::LEN
    }
    let rows = std::array::from_fn(|row| std::array::from_fn(|field| (row * 8 + field) as f32));
    for level in Level::all() {
        assert_eq!(dispatch_widest!(level, zero => check(zero, &rows)), level.lanes());
    }
    assert_eq!(Level::new(SimdLevel::Baseline16).unwrap().lanes(), 16);
}

#[test]
fn lookups_reach_every_page() {
    let table = Lookup::new((0..21).map(|index| index as f32 * 1.5));
    let indices = [0, 7, 8, 20, 15, 16, 3, 9];
    for level in Level::all() {
        let found = dispatch!(level, simd => table.get(simd, indices.simd_into(simd)).to_array());
        assert_eq!(found, indices.map(|index| index as f32 * 1.5));
    }
}

#[test]
fn trigonometry_is_accurate_and_has_the_same_bits_in_lanes() {
    for step in -7000..7000 {
        let angle = step as f32 * 0.001;
        let (sine, cosine) = sin_cos(angle);
        let (true_sine, true_cosine) = f64::from(angle).sin_cos();
        assert!((f64::from(sine) - true_sine).abs() < 2e-6, "sine of {angle}");
        assert!((f64::from(cosine) - true_cosine).abs() < 2e-6, "cosine of {angle}");
        let back = atan2(sine, cosine);
        assert!((f64::from(back) - f64::from(sine).atan2(cosine.into())).abs() < 3e-6);
        let expected = [sine, cosine, back, wrap_angle(angle), fraction(angle)];
        for level in Level::all() {
            let found = dispatch!(level, simd => {
                let angle = Floats::splat(simd, angle);
                let (sine, cosine) = sin_cos(angle);
                [sine, cosine, atan2(sine, cosine), wrap_angle(angle), fraction(angle)]
                    .map(|lanes| lanes[5].to_bits())
            });
            assert_eq!(found, expected.map(f32::to_bits));
        }
    }
    assert_eq!(atan2(0.0, 0.0), 0.0);
    assert_eq!(fraction(-0.25), 0.75);
}

#[test]
fn lane_masks_stop_at_the_last_row() {
    assert_eq!([0, 1, 2].map(|block| live_lanes(block, 11)), [0xFF, 0b111, 0]);
    assert_eq!(set_lanes(0b1000_0101).collect::<Vec<_>>(), [0, 2, 7]);
    let mut rows = [9; 10];
    assert_eq!(append_lanes(&mut rows, 1, 2, 0b1000_0101), 4);
    assert_eq!(rows[..4], [9, 16, 18, 23]);
}

#[test]
fn every_available_level_is_reached_by_its_name() {
    for level in SimdLevel::available() {
        let parsed = level.to_string().parse().unwrap();
        assert_eq!(Level::new(parsed).unwrap().name(), level);
    }
    assert!("mmx".parse::<SimdLevel>().unwrap_err().contains("baseline"));
}

#[test]
fn a_resident_thread_borrows_from_the_caller_and_outlives_a_panic() {
    let resident = Resident::new(|serve| drop(std::thread::spawn(serve)));
    let mut count = 0;
    assert!(std::panic::catch_unwind(|| resident.run(|| panic!("on purpose"))).is_err());
    assert_ne!(resident.run(|| std::thread::current().id()), std::thread::current().id());
    (0..100).for_each(|_| resident.run(|| count += 1));
    assert_eq!(count, 100);
}

#[test]
fn a_large_vector_keeps_its_values_as_it_grows() {
    let mut values = vec![1_u64, 2, 3];
    for more in [1, 600_000, 5, 3_000_000] {
        crate::reserve_large(&mut values, more);
        assert!(values.capacity() >= 3 + more && values == [1, 2, 3]);
    }
}
