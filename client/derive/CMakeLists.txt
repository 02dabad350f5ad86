kymo_layer(derive
  SOURCES
    correlation_context.cpp correlator.cpp correlator_gaps.cpp opening.cpp overlap_rows.cpp received_summary.cpp
    sequencer.cpp state_rows.cpp track_deriver.cpp track_writer.cpp
    gpu/gpu_events.cpp gpu/gpu_rows.cpp gpu/gpu_track.cpp gpu/track_clock.cpp gpu/wait_links.cpp
    locks/deadlocks.cpp locks/futex_stacks.cpp locks/locks.cpp locks/observed_waits.cpp
    memory/pools.cpp memory/spilled_blocks.cpp
    samples/late_names.cpp samples/sample_deriver.cpp samples/sample_tracks.cpp samples/sample_zones.cpp
    samples/stack_frames.cpp samples/stack_text.cpp samples/symbol_table.cpp samples/thread_account.cpp
    samples/traces.cpp samples/unnamed_code.cpp
    scheduling/charts.cpp scheduling/polled_states.cpp scheduling/scheduler.cpp
    tasks/carrier_track.cpp tasks/flows.cpp tasks/spans.cpp tasks/tasks.cpp
  USES kymo_capture kymo_symbols)
