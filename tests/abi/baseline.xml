<abi-corpus version='2.1' architecture='elf-amd-x86_64' soname='libkiln.so.0'>
  <elf-function-symbols>
    <elf-symbol name='kn_abs' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_acos' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_acosh' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_add' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_all' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_all_gather' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_all_reduce' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_all_to_all' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_any' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_arange' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_arange_i64' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_archive_close' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_archive_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_archive_key' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_archive_load' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_archive_load_quantized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_archive_metadata' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_archive_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_archive_open' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_archive_quantization' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_argmax' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_argmin' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_argpartition' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_argsort' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_array_device' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_array_dtype' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_array_is_differentiated' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_array_is_traced' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_array_message' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_array_ndim' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_array_shape' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_array_size' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_array_status' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_asin' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_asinh' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_assign' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_assign_view' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_assign_where' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_astype' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_atan' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_atan2' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_atanh' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_attention' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_average' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_avg_pool' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_bincount' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_bitcast' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_bitwise_and' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_bitwise_invert' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_bitwise_left_shift' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_bitwise_or' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_bitwise_right_shift' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_bitwise_xor' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_bool' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_broadcast_from_root' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_broadcast_to' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_ceil' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_checkpoint' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_choice' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_cholesky' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_clip' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_communicator_device' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_communicator_free' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_communicator_has_nccl' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_communicator_new' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_communicator_rank' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_communicator_size' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_complex' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_concat' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_conj' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_conv' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_conv_transpose' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_convolve' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_copy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_copysign' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_corrcoef' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_correlate' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_cos' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_cosh' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_count_nonzero' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_cov' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_cross' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_cross_entropy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_cumulative_max' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_cumulative_min' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_cumulative_prod' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_cumulative_sum' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_custom_vjp' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_data_pointer' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_definition_launch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_dequantize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_derivative_depth' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_det' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_device_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_device_description' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_device_fallback_reason' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_device_generation' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_device_kind' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_device_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_device_open' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_device_open_isolated' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_device_stats' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_device_stream' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_device_to_dlpack' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_device_worker_pid' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_diagonal' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_diagonal_matrix' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_diff' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_digamma' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_digitize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_dirichlet' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_distribution_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_distribution_parameter' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_divide' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_dtype_from_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_dtype_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_dtype_size' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_eig' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_eigh' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_eigvals' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_eigvalsh' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_einsum' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_elementwise' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_elementwise_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_equal' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_erf' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_erfc' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_erfinv' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_eval' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_eval_async' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_exp' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_expand_dims' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_expit' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_explain' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_expm1' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_eye' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_fft' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_fftfreq' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_fftn' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_fftshift' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_flip' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_float' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_floor' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_floor_divide' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_format' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_formula' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_formula_condition' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_formula_grad' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_formula_grad_listed' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_formula_listed' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_formula_results' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_formula_step' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_from_dlpack' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_from_host' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_from_host_async' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_from_number' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_full' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_future_message' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_future_open_fd' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_future_ready' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_future_release' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_future_then' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_future_wait' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_future_wait_for' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_gelu' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_generator_free' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_generator_new' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_generator_next' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_generator_restore' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_generator_save' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_get_num_threads' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_grad' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_gradient' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_greater' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_greater_equal' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_grid_axes_in' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_hessian' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_hfft' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_histogram' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_histogramdd' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_host_allocate' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_host_free' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_hypot' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_i0' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_ifft' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_ifftn' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_ifftshift' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_ihfft' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_imag' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_index' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_int' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_interp' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_inv' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_irfft' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_irfftn' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_is_on_stand_ins' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_isfinite' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_isin' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_isinf' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_isnan' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_item_f64' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_item_i64' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_j0' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_jacobian' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_jvp' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_kernel_free' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_kernel_launch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_kernel_launch_async' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_kernel_new' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_key_fold_in' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_key_from_seed' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_key_skip' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_key_split' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_known_equal' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_kron' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_last_error' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_layer_norm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_less' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_less_equal' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_lexsort' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_lgamma' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_library_describe' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_library_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_linspace' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_load_npy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_log' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_log10' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_log1p' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_log2' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_logaddexp' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_logical_and' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_logical_not' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_logical_or' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_logical_xor' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_logsumexp' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_loop' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_loop_while' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_lstsq' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_lu' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_mask_is_sparse' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_matmul' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_matmul_as' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_matrix_norm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_matrix_power' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_matrix_rank' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_matrix_transpose' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_max' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_max_pool' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_maximum' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_mean' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_meshgrid' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_min' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_minimum' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_moveaxis' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_multinomial' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_multiply' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_multivariate_hypergeometric' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_multivariate_normal' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_nanargmax' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_nanargmin' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_nancumprod' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_nancumsum' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_nanmax' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_nanmean' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_nanmin' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_nanprod' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_nanquantile' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_nanstd' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_nansum' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_nanvar' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_ndtr' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_ndtri' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_negative' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_nextafter' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_nonzero' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_not_equal' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_npz_available' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_npz_close' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_npz_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_npz_load' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_npz_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_npz_open' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_ones' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_outer' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_pad' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_partition' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_permutation' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_permute_dims' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_permuted' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_pinv' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_polyfit' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_polyval' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_positive' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_pow' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_print' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_prod' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_pull_back' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_pullback_free' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_qr' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_quantile' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_quantization_from_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_quantization_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_quantize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_quantized_bytes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_quantized_format' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_quantized_from_bytes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_quantized_matmul' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_quantized_message' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_quantized_ndim' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_quantized_release' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_quantized_retain' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_quantized_shape' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_quantized_status' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_quantized_take' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_queue_adopt' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_queue_free' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_queue_future' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_queue_new' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_queue_use' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_random' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_random_fill' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_real' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_receive' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_reciprocal' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_record' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_recording_free' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_recording_writes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_reduce_scatter' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_reduce_to_root' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_release' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_remainder' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_repeat' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_replay' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_reset_peak' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_reshape' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_resize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_result_type' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_retain' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_rfft' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_rfftfreq' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_rfftn' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_rms_norm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_roll' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_rope' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_round' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_round_decimals' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_safetensors_available' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_save_npy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_save_npz' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_save_safetensors' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_scan' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_scatter' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_scope_clear' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_scope_free' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_scope_message' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_scope_new' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_scope_status' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sddmm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_searchsorted' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_send' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_set' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_set_interrupt_check' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_set_memory_limit' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_set_num_threads' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_share' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_share_npy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_share_random' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_share_rows' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_share_sparse' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_shared_limit' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sign' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_signbit' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_silu' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sin' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sinh' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sliding_window_view' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_slogdet' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sobol' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_softmax' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_solve' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_solve_triangular' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sort' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_algorithm_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_attention' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_attention_backward' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_column_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_column_indices' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_diagonal' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_entry_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_from_coo' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_from_csc' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_from_csr' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_from_dense' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_load' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_message' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_reduce_rows' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_release' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_retain' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_row_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_row_indices' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_row_starts' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_save_mtx' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_save_npz' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_set' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_softmax' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_solve_triangular' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_status' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_to_dense' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_to_device' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_transpose' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_values' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sparse_with_values' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_spgemm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_spmm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_spmv' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sqrt' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_square' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_squeeze' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_stack' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_status_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_std' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_stop_gradient' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_stream_wait_for_kiln' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_subtract' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_sum' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_svd' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_svdvals' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_synchronize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_take' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_take_along_axis' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_tan' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_tanh' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_tensordot' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_tile' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_to_device' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_to_dlpack' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_to_host' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_to_host_async' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_top_k' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_trace' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_trace_start' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_trace_stop' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_trapezoid' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_tril' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_trim_memory' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_triu' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_trunc' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_try_elementwise' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_try_get' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_try_set' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_uint' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_unique' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_unique_along' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_value_and_grad' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_var' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_vecdot' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_vector_norm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_version' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_vjp' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_vmap' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_wait_for_stream' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_where' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_wrap' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='kn_zeros' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <elf-variable-symbols>
    <elf-symbol name='abi_constants' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_mpi_order' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_tensor' size='80' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-variable-symbols>
  <abi-instr address-size='64' path='&lt;stdin&gt;' language='LANG_C11'>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='2048' id='d1617432'>
      <subrange length='256' type-id='f0981eeb' id='36e5b9fa'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='32768' id='d16c6df4'>
      <subrange length='4096' type-id='f0981eeb' id='bc1b5ddc'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='4096' id='9b924fd5'>
      <subrange length='512' type-id='f0981eeb' id='c11630dd'/>
    </array-type-def>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <array-type-def dimensions='1' type-id='a0eb0f08' size-in-bits='128' id='a60463d4'>
      <subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
    </array-type-def>
    <enum-decl name='abi_constants' id='49b48d8c'>
      <underlying-type type-id='94b8df49'/>
      <enumerator name='abi_none' value='-9223372036854775808'/>
      <enumerator name='abi_max_dims' value='16'/>
      <enumerator name='abi_generator_state_bytes' value='24'/>
    </enum-decl>
    <enum-decl name='abi_mpi_order' id='863ef2f6'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='abi_MPI_Initialized' value='0'/>
      <enumerator name='abi_MPI_Finalized' value='1'/>
      <enumerator name='abi_MPI_Query_thread' value='2'/>
      <enumerator name='abi_MPI_Error_string' value='3'/>
      <enumerator name='abi_MPI_Comm_test_inter' value='4'/>
      <enumerator name='abi_MPI_Comm_dup' value='5'/>
      <enumerator name='abi_MPI_Comm_split_type' value='6'/>
      <enumerator name='abi_MPI_Comm_free' value='7'/>
      <enumerator name='abi_MPI_Comm_rank' value='8'/>
      <enumerator name='abi_MPI_Comm_size' value='9'/>
      <enumerator name='abi_MPI_Comm_set_errhandler' value='10'/>
      <enumerator name='abi_MPI_Comm_create_keyval' value='11'/>
      <enumerator name='abi_MPI_Comm_set_attr' value='12'/>
      <enumerator name='abi_MPI_Allreduce' value='13'/>
      <enumerator name='abi_MPI_Reduce' value='14'/>
      <enumerator name='abi_MPI_Reduce_scatter_block' value='15'/>
      <enumerator name='abi_MPI_Bcast' value='16'/>
      <enumerator name='abi_MPI_Allgather' value='17'/>
      <enumerator name='abi_MPI_Alltoall' value='18'/>
      <enumerator name='abi_MPI_Sendrecv' value='19'/>
      <enumerator name='abi_MPI_Isend' value='20'/>
      <enumerator name='abi_MPI_Request_free' value='21'/>
      <enumerator name='abi_MPI_Recv' value='22'/>
      <enumerator name='abi_MPI_COMM_NULL' value='23'/>
      <enumerator name='abi_MPI_COMM_SELF' value='24'/>
      <enumerator name='abi_MPI_COMM_TYPE_SHARED' value='25'/>
      <enumerator name='abi_MPI_INFO_NULL' value='26'/>
      <enumerator name='abi_MPI_ERRORS_RETURN' value='27'/>
      <enumerator name='abi_MPI_THREAD_MULTIPLE' value='28'/>
      <enumerator name='abi_MPI_PROC_NULL' value='29'/>
      <enumerator name='abi_MPI_ANY_SOURCE' value='30'/>
      <enumerator name='abi_MPI_SUM' value='31'/>
      <enumerator name='abi_MPI_BYTE' value='32'/>
      <enumerator name='abi_MPI_UINT32_T' value='33'/>
      <enumerator name='abi_MPI_UINT64_T' value='34'/>
      <enumerator name='abi_MPI_FLOAT' value='35'/>
      <enumerator name='abi_MPI_DOUBLE' value='36'/>
      <enumerator name='abi_MPI_Test' value='37'/>
      <enumerator name='abi_MPI_Iprobe' value='38'/>
    </enum-decl>
    <enum-decl name='kn_access' id='5cb620f0'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_READS' value='0'/>
      <enumerator name='KN_WRITES' value='1'/>
      <enumerator name='KN_ADDS' value='2'/>
      <enumerator name='KN_ANY_READS' value='3'/>
      <enumerator name='KN_ANY_WRITES' value='4'/>
      <enumerator name='KN_READS_SUM' value='5'/>
      <enumerator name='KN_UNWATCHED' value='6'/>
      <enumerator name='KN_READS_STALE' value='7'/>
    </enum-decl>
    <enum-decl name='kn_collective_op' id='bb28d05c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_COLLECTIVE_SUM' value='0'/>
      <enumerator name='KN_COLLECTIVE_PROD' value='1'/>
      <enumerator name='KN_COLLECTIVE_MAX' value='2'/>
      <enumerator name='KN_COLLECTIVE_MIN' value='3'/>
    </enum-decl>
    <enum-decl name='kn_distribution_kind' id='ea9e3527'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_BITS' value='0'/>
      <enumerator name='KN_UNIFORM' value='1'/>
      <enumerator name='KN_NORMAL' value='2'/>
      <enumerator name='KN_LOGNORMAL' value='3'/>
      <enumerator name='KN_EXPONENTIAL' value='4'/>
      <enumerator name='KN_CAUCHY' value='5'/>
      <enumerator name='KN_GAMMA' value='6'/>
      <enumerator name='KN_BETA' value='7'/>
      <enumerator name='KN_TRUNCATED_NORMAL' value='8'/>
      <enumerator name='KN_INTEGERS' value='9'/>
      <enumerator name='KN_INTEGERS_INCLUSIVE' value='10'/>
      <enumerator name='KN_BERNOULLI' value='11'/>
      <enumerator name='KN_POISSON' value='12'/>
      <enumerator name='KN_BINOMIAL' value='13'/>
      <enumerator name='KN_DISCRETE' value='14'/>
      <enumerator name='KN_CHISQUARE' value='15'/>
      <enumerator name='KN_NONCENTRAL_CHISQUARE' value='16'/>
      <enumerator name='KN_FISHER_F' value='17'/>
      <enumerator name='KN_NONCENTRAL_F' value='18'/>
      <enumerator name='KN_STANDARD_T' value='19'/>
      <enumerator name='KN_LAPLACE' value='20'/>
      <enumerator name='KN_LOGISTIC' value='21'/>
      <enumerator name='KN_GUMBEL' value='22'/>
      <enumerator name='KN_PARETO' value='23'/>
      <enumerator name='KN_POWER_FUNCTION' value='24'/>
      <enumerator name='KN_RAYLEIGH' value='25'/>
      <enumerator name='KN_WEIBULL' value='26'/>
      <enumerator name='KN_TRIANGULAR' value='27'/>
      <enumerator name='KN_WALD' value='28'/>
      <enumerator name='KN_VONMISES' value='29'/>
      <enumerator name='KN_GEOMETRIC' value='30'/>
      <enumerator name='KN_NEGATIVE_BINOMIAL' value='31'/>
      <enumerator name='KN_HYPERGEOMETRIC' value='32'/>
      <enumerator name='KN_LOGSERIES' value='33'/>
      <enumerator name='KN_ZIPF' value='34'/>
    </enum-decl>
    <enum-decl name='kn_dtype' id='6e09b566'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_DEFAULT_DTYPE' value='0'/>
      <enumerator name='KN_BOOL' value='1'/>
      <enumerator name='KN_INT8' value='2'/>
      <enumerator name='KN_INT16' value='3'/>
      <enumerator name='KN_INT32' value='4'/>
      <enumerator name='KN_INT64' value='5'/>
      <enumerator name='KN_UINT8' value='6'/>
      <enumerator name='KN_UINT16' value='7'/>
      <enumerator name='KN_UINT32' value='8'/>
      <enumerator name='KN_UINT64' value='9'/>
      <enumerator name='KN_FLOAT16' value='10'/>
      <enumerator name='KN_BFLOAT16' value='11'/>
      <enumerator name='KN_FLOAT32' value='12'/>
      <enumerator name='KN_FLOAT64' value='13'/>
      <enumerator name='KN_COMPLEX64' value='14'/>
      <enumerator name='KN_COMPLEX128' value='15'/>
      <enumerator name='KN_FLOAT8_E4M3FN' value='16'/>
      <enumerator name='KN_FLOAT8_E5M2' value='17'/>
    </enum-decl>
    <enum-decl name='kn_fft_norm' id='efc0b175'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_FFT_BACKWARD' value='0'/>
      <enumerator name='KN_FFT_ORTHO' value='1'/>
      <enumerator name='KN_FFT_FORWARD' value='2'/>
    </enum-decl>
    <enum-decl name='kn_language' id='c391d774'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_PORTABLE' value='0'/>
      <enumerator name='KN_CUDA_C' value='1'/>
      <enumerator name='KN_PTX' value='2'/>
      <enumerator name='KN_CUBIN' value='3'/>
      <enumerator name='KN_OPENCL_C' value='4'/>
    </enum-decl>
    <enum-decl name='kn_loss_reduction' id='06c5cfbf'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_LOSS_MEAN' value='0'/>
      <enumerator name='KN_LOSS_SUM' value='1'/>
      <enumerator name='KN_LOSS_EACH' value='2'/>
    </enum-decl>
    <enum-decl name='kn_mtx_symmetry' id='d416aaa8'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_MTX_GENERAL' value='0'/>
      <enumerator name='KN_MTX_SYMMETRIC' value='1'/>
      <enumerator name='KN_MTX_SKEW_SYMMETRIC' value='2'/>
      <enumerator name='KN_MTX_HERMITIAN' value='3'/>
    </enum-decl>
    <enum-decl name='kn_norm' id='4f744308'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_NORM_FROBENIUS' value='0'/>
      <enumerator name='KN_NORM_NUCLEAR' value='1'/>
      <enumerator name='KN_NORM_1' value='2'/>
      <enumerator name='KN_NORM_2' value='3'/>
      <enumerator name='KN_NORM_INF' value='4'/>
      <enumerator name='KN_NORM_MINUS_1' value='5'/>
      <enumerator name='KN_NORM_MINUS_2' value='6'/>
      <enumerator name='KN_NORM_MINUS_INF' value='7'/>
    </enum-decl>
    <enum-decl name='kn_overlap' id='3643a319'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_OVERLAP_FULL' value='0'/>
      <enumerator name='KN_OVERLAP_SAME' value='1'/>
      <enumerator name='KN_OVERLAP_VALID' value='2'/>
    </enum-decl>
    <enum-decl name='kn_pad_mode' id='031cd24b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_PAD_CONSTANT' value='0'/>
      <enumerator name='KN_PAD_EDGE' value='1'/>
      <enumerator name='KN_PAD_REFLECT' value='2'/>
      <enumerator name='KN_PAD_SYMMETRIC' value='3'/>
      <enumerator name='KN_PAD_WRAP' value='4'/>
    </enum-decl>
    <enum-decl name='kn_quantization' id='f9ad590f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_NOT_QUANTIZED' value='0'/>
      <enumerator name='KN_Q4_0' value='2'/>
      <enumerator name='KN_Q8_0' value='8'/>
      <enumerator name='KN_Q4_K' value='12'/>
      <enumerator name='KN_Q6_K' value='14'/>
    </enum-decl>
    <enum-decl name='kn_resize_mode' id='5aa06868'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_RESIZE_NEAREST' value='0'/>
      <enumerator name='KN_RESIZE_NEAREST_EXACT' value='1'/>
      <enumerator name='KN_RESIZE_LINEAR' value='2'/>
      <enumerator name='KN_RESIZE_CUBIC' value='3'/>
      <enumerator name='KN_RESIZE_AREA' value='4'/>
    </enum-decl>
    <enum-decl name='kn_scatter_op' id='31a1086e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_SCATTER_SET' value='0'/>
      <enumerator name='KN_SCATTER_ADD' value='1'/>
      <enumerator name='KN_SCATTER_MIN' value='2'/>
      <enumerator name='KN_SCATTER_MAX' value='3'/>
    </enum-decl>
    <enum-decl name='kn_sparse_algorithm' id='219bef64'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_SPARSE_DEFAULT' value='0'/>
      <enumerator name='KN_SPARSE_VENDOR' value='1'/>
    </enum-decl>
    <enum-decl name='kn_sparse_reduction' id='eb195bf8'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_SPARSE_SUM' value='0'/>
      <enumerator name='KN_SPARSE_MEAN' value='1'/>
      <enumerator name='KN_SPARSE_MAX' value='2'/>
      <enumerator name='KN_SPARSE_MIN' value='3'/>
    </enum-decl>
    <enum-decl name='kn_status' id='f6af4558'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_OK' value='0'/>
      <enumerator name='KN_ERROR_VALUE' value='1'/>
      <enumerator name='KN_ERROR_TYPE' value='2'/>
      <enumerator name='KN_ERROR_INDEX' value='3'/>
      <enumerator name='KN_ERROR_OVERFLOW' value='4'/>
      <enumerator name='KN_ERROR_MEMORY' value='5'/>
      <enumerator name='KN_ERROR_IO' value='6'/>
      <enumerator name='KN_ERROR_FORMAT' value='7'/>
      <enumerator name='KN_ERROR_UNAVAILABLE' value='8'/>
      <enumerator name='KN_ERROR_COMPILE' value='9'/>
      <enumerator name='KN_ERROR_DEVICE' value='10'/>
      <enumerator name='KN_ERROR_DEVICE_LOST' value='11'/>
      <enumerator name='KN_ERROR_TIMEOUT' value='12'/>
      <enumerator name='KN_ERROR_LINALG' value='13'/>
      <enumerator name='KN_ERROR_STALE' value='14'/>
      <enumerator name='KN_ERROR_INTERRUPTED' value='15'/>
    </enum-decl>
    <enum-decl name='kn_subscript_kind' id='54b1eb12'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='KN_SUBSCRIPT_AT' value='0'/>
      <enumerator name='KN_SUBSCRIPT_SLICE' value='1'/>
      <enumerator name='KN_SUBSCRIPT_NEW_AXIS' value='2'/>
      <enumerator name='KN_SUBSCRIPT_ELLIPSIS' value='3'/>
      <enumerator name='KN_SUBSCRIPT_ARRAY' value='4'/>
      <enumerator name='KN_SUBSCRIPT_FROM' value='5'/>
    </enum-decl>
    <type-decl name='float' size-in-bits='32' id='a6c45d85'/>
    <array-type-def dimensions='1' type-id='a6c45d85' size-in-bits='64' id='83214edf'>
      <subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
    </array-type-def>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <array-type-def dimensions='1' type-id='9da381c4' size-in-bits='192' id='e9ef7fc0'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='95e97e5e' size-in-bits='96' id='e024279b'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9e0dc0c8' size-in-bits='256' id='94a2304e'>
      <subrange length='4' type-id='f0981eeb' id='16fe7105'/>
    </array-type-def>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <type-decl name='short int' size-in-bits='16' id='95e97e60'/>
    <type-decl name='signed char' size-in-bits='8' id='28577a57'/>
    <class-decl name='kn_attention_options' size-in-bits='512' is-struct='yes' visibility='default' id='eb861ca0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='causal' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='scale' type-id='a6370261' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='mask' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='bias' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='window' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='lengths' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='pages' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_bincount_options' size-in-bits='192' is-struct='yes' visibility='default' id='eef7ff74'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='weights' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='minlength' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_block' size-in-bits='768' is-struct='yes' visibility='default' id='c0155946'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='index' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='grid' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='threads' type-id='e024279b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='shared' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='multiply_add' type-id='80085835' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='checker' type-id='24b7ce76' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='note_depth' type-id='4b99394a' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_checker' size-in-bits='448' is-struct='yes' visibility='default' id='3abfc130'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='turn' type-id='26610c46' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='sync' type-id='302e012f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='atomic' type-id='7c8d95d3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='place' type-id='cda6f9fa' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reaches' type-id='ffe0c066' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='slot' type-id='6642b559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='line' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_communicator_options' size-in-bits='192' is-struct='yes' visibility='default' id='70402863'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device' type-id='ff6347d7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='without_nccl' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_conv_options' size-in-bits='640' is-struct='yes' visibility='default' id='ae3ce132'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='stride_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='stride' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='padding_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='padding' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='dilation_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='dilation' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='groups' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='same' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='output_padding_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='output_padding' type-id='505bed1a' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_cov_options' size-in-bits='448' is-struct='yes' visibility='default' id='c0585cc6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='other' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='in_columns' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='correction' type-id='a6370261' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='frequencies' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='weights' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='dtype' type-id='3798fb8a' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_cross_entropy_options' size-in-bits='320' is-struct='yes' visibility='default' id='d2e5f8d4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='weight' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ignore_index' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='reduction' type-id='e059429b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='label_smoothing' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_distribution' size-in-bits='384' is-struct='yes' visibility='default' id='3aa6c6a7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kind' type-id='e0b1466b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='parameters' type-id='94a2304e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_dl_managed_tensor' size-in-bits='640' is-struct='yes' visibility='default' id='c586a369'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='major_version' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='minor_version' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='deleter' type-id='2a769f98' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='tensor' type-id='c4be0d1e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_dl_tensor' size-in-bits='384' is-struct='yes' visibility='default' id='3f3a10cb'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device_type' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='device_id' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ndim' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='type_code' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='168'>
        <var-decl name='type_bits' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='176'>
        <var-decl name='type_lanes' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='shape' type-id='cb785ebf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='strides' type-id='cb785ebf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='byte_offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_dlpack_options' size-in-bits='192' is-struct='yes' visibility='default' id='21194ad9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='stream' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='skip_ordering' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='136'>
        <var-decl name='read_only' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_explain_options' size-in-bits='128' is-struct='yes' visibility='default' id='702c88c5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='graph' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='72'>
        <var-decl name='tasks' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='80'>
        <var-decl name='program' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='88'>
        <var-decl name='nests' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_fft_options' size-in-bits='192' is-struct='yes' visibility='default' id='4bb5e6f6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='n' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='norm' type-id='fbce7d11' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_fftn_options' size-in-bits='192' is-struct='yes' visibility='default' id='c543dbe2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='s' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='norm' type-id='fbce7d11' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_formula_options' size-in-bits='256' is-struct='yes' visibility='default' id='b36b39ac'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device' type-id='ff6347d7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='key' type-id='95a0f921' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='most_turns' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_formula_result' size-in-bits='192' is-struct='yes' visibility='default' id='c6df0d1b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='array' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='name_length' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_function_options' size-in-bits='640' is-struct='yes' visibility='default' id='4e283550'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='device' type-id='ff6347d7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='key' type-id='144dc601' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='with_respect_to' type-id='cfe2266a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='auxiliary_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='auxiliary' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='output_count' type-id='7292109c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='holomorphic' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_histogram_options' size-in-bits='448' is-struct='yes' visibility='default' id='ab1804e0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='bins' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='range' type-id='a6370261' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='edges' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='weights' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='density' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='edges_used' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_histogramdd_options' size-in-bits='256' is-struct='yes' visibility='default' id='a74d8810'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='axes' type-id='a4839630' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='weights' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='density' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_interp_options' size-in-bits='256' is-struct='yes' visibility='default' id='a0f7748e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='left' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='right' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='period' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_isolation_options' size-in-bits='384' is-struct='yes' visibility='default' id='f0437e6a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='deadline' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='failure_limit' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='failure_window' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='on_restart' type-id='a0eeaa9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_kernel_definition' size-in-bits='768' is-struct='yes' visibility='default' id='d1ba3414'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='signature' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='body' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='line' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='position' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='snippets' type-id='f8f77d0e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='plain' type-id='3e3cf3fb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='avx2' type-id='3e3cf3fb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='checked' type-id='3e3cf3fb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='kernel' type-id='2ad1bb42' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='notes_depth' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_kernel_options' size-in-bits='256' is-struct='yes' visibility='default' id='d52f9309'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='language' type-id='affaae18' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='helpers' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='code_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_key' size-in-bits='128' is-struct='yes' visibility='default' id='6770baf8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='bits' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_launch_options' size-in-bits='832' is-struct='yes' visibility='default' id='f3bef4fb'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='grid_axes' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='grid' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='block' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='shared_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='device' type-id='ff6347d7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='checked' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='constants' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='candidates' type-id='07a27b09' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_library_info' size-in-bits='38976' is-struct='yes' visibility='default' id='d2bfcd41'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='path' type-id='d16c6df4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32832'>
        <var-decl name='version' type-id='d1617432' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='34880'>
        <var-decl name='warning' type-id='9b924fd5' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_loop_options' size-in-bits='640' is-struct='yes' visibility='default' id='4424c87e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='device' type-id='ff6347d7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='key' type-id='144dc601' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='first_turn' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='names' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='steps' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='reverse' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='output_count' type-id='7292109c' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_lstsq_options' size-in-bits='320' is-struct='yes' visibility='default' id='57a171dd'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='rtol' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='residuals' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='rank' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='singular_values' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_lu_options' size-in-bits='128' is-struct='yes' visibility='default' id='dab3098f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='p_indices' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_matmul_options' size-in-bits='128' is-struct='yes' visibility='default' id='02d9e208'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='tf32' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_metadata' size-in-bits='576' is-struct='yes' visibility='default' id='d0edc024'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='key' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='is_list' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='dtype' type-id='3798fb8a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='integers' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='reals' type-id='a6370261' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='texts' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='lengths' type-id='ee21e71c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='lists' type-id='ff5dbec2' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_multivariate_normal_options' size-in-bits='256' is-struct='yes' visibility='default' id='5aa01c45'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dtype' type-id='3798fb8a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='cholesky' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='is_valid' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='tolerance' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_norm_options' size-in-bits='256' is-struct='yes' visibility='default' id='5e83bc2a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='eps' type-id='a6370261' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ndim' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='shape' type-id='505bed1a' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_number' size-in-bits='256' is-struct='yes' visibility='default' id='94abf41c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='device' type-id='ff6347d7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dtype' type-id='3798fb8a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='as' type-id='ac5ab595' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_pad_options' size-in-bits='192' is-struct='yes' visibility='default' id='d6690acf'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='mode' type-id='e9525c2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='value' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_polyfit_options' size-in-bits='448' is-struct='yes' visibility='default' id='21e86973'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='weights' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='rtol' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='residuals' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='rank' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='singular_values' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='covariance' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_pool_options' size-in-bits='512' is-struct='yes' visibility='default' id='43bb1ca6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='stride_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='stride' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='padding_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='padding' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='dilation_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='dilation' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='ceil_mode' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='456'>
        <var-decl name='exclude_padding' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_print_options' size-in-bits='320' is-struct='yes' visibility='default' id='10629281'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='threshold' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='edge_items' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='line_width' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='precision' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='commas' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='indent' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_qr_options' size-in-bits='128' is-struct='yes' visibility='default' id='0073f42f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='complete' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_range' size-in-bits='128' is-struct='yes' visibility='default' id='c355817e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='first' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_record_options' size-in-bits='192' is-struct='yes' visibility='default' id='febda74d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='device' type-id='ff6347d7' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_reduce_options' size-in-bits='320' is-struct='yes' visibility='default' id='c186c0aa'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='axis_count' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='axes' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='keepdims' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='dtype' type-id='3798fb8a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='correction' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_resize_options' size-in-bits='128' is-struct='yes' visibility='default' id='1548d278'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='mode' type-id='6dafc18c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='align_corners' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='104'>
        <var-decl name='antialias' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_rope_options' size-in-bits='256' is-struct='yes' visibility='default' id='fec0d0ac'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='base' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='interleaved' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='frequencies' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_save_mtx_options' size-in-bits='192' is-struct='yes' visibility='default' id='a8e26ac5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='symmetry' type-id='f2dbe284' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='pattern' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='104'>
        <var-decl name='dense' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='comment' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_save_npz_options' size-in-bits='128' is-struct='yes' visibility='default' id='bd4ddfc6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='compressed' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_save_safetensors_options' size-in-bits='192' is-struct='yes' visibility='default' id='0256628b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='metadata' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='shard_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_scan_options' size-in-bits='128' is-struct='yes' visibility='default' id='3efa9d01'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='include_initial' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='dtype' type-id='3798fb8a' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_sddmm_options' size-in-bits='256' is-struct='yes' visibility='default' id='a1ee5789'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='algorithm' type-id='f1815c10' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_searchsorted_options' size-in-bits='192' is-struct='yes' visibility='default' id='9950993d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='right' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='sorter' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_snippet' size-in-bits='256' is-struct='yes' visibility='default' id='5799a16a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='text' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='position' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='next' type-id='0caaf6db' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_sobol_options' size-in-bits='128' is-struct='yes' visibility='default' id='900ad87d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='normal' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='72'>
        <var-decl name='unscrambled' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_sort_options' size-in-bits='128' is-struct='yes' visibility='default' id='1dbacfe8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='descending' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_sparse_attention_options' size-in-bits='128' is-struct='yes' visibility='default' id='2596cddd'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='scale' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_sparse_options' size-in-bits='192' is-struct='yes' visibility='default' id='2661b13c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='order' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='inverse_order' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_spmm_options' size-in-bits='320' is-struct='yes' visibility='default' id='7f9f06ed'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alpha' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='addend' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reduction' type-id='5643e84c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='algorithm' type-id='f1815c10' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_stats' size-in-bits='768' is-struct='yes' visibility='default' id='522a7400'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='launches' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='compiles' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='disk_cache_hits' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='plans' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='live_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='peak_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='cached_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='allocated_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='uploaded_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='downloaded_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='host_fallbacks' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_subscript' size-in-bits='320' is-struct='yes' visibility='default' id='70774a7e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='5623395e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='start' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='stop' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='step' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='array' type-id='9e0dc0c8' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_svd_options' size-in-bits='128' is-struct='yes' visibility='default' id='53d89f61'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reduced' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_top_k_options' size-in-bits='192' is-struct='yes' visibility='default' id='082ad723'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='smallest' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='indices' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_triangle_options' size-in-bits='128' is-struct='yes' visibility='default' id='e79894fc'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='upper' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='72'>
        <var-decl name='unit_diagonal' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_unique_options' size-in-bits='320' is-struct='yes' visibility='default' id='6c9b3103'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='indices' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='inverse_indices' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='counts' type-id='b1a6a3c6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='equal_nan' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='kn_wrap_options' size-in-bits='448' is-struct='yes' visibility='default' id='88d7105c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device' type-id='ff6347d7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='strides' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='offset' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='read_only' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='deleter' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='FILE' type-id='ec1ed955' id='aa12d1ba'/>
    <typedef-decl name='__int16_t' type-id='95e97e60' id='03896e23'/>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='__int8_t' type-id='28577a57' id='2171a512'/>
    <typedef-decl name='__uint16_t' type-id='f0981eec' id='253c2d2a'/>
    <typedef-decl name='__uint32_t' type-id='f0981eed' id='62f1140c'/>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='__uint8_t' type-id='002ac4a6' id='c51d6389'/>
    <typedef-decl name='int16_t' type-id='03896e23' id='23bd8cb5'/>
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <typedef-decl name='int8_t' type-id='2171a512' id='ee31ee44'/>
    <typedef-decl name='kn_access' type-id='5cb620f0' id='ce3cd48c'/>
    <typedef-decl name='kn_archive' type-id='8b86d139' id='1daa21d0'/>
    <typedef-decl name='kn_array' type-id='5719177a' id='41dd4a0b'/>
    <typedef-decl name='kn_attention_options' type-id='eb861ca0' id='ebfe6ef5'/>
    <typedef-decl name='kn_bincount_options' type-id='eef7ff74' id='3b8c9037'/>
    <typedef-decl name='kn_block' type-id='c0155946' id='69a8e50f'/>
    <typedef-decl name='kn_block_function' type-id='7ee01d71' id='26b7bbf8'/>
    <typedef-decl name='kn_callback' type-id='4cc73134' id='5238ca4d'/>
    <typedef-decl name='kn_checker' type-id='3abfc130' id='fba363ed'/>
    <typedef-decl name='kn_collective_op' type-id='bb28d05c' id='be5df670'/>
    <typedef-decl name='kn_communicator' type-id='27b01cb2' id='2b087429'/>
    <typedef-decl name='kn_communicator_options' type-id='70402863' id='3ca6464c'/>
    <typedef-decl name='kn_conv_options' type-id='ae3ce132' id='22c6598d'/>
    <typedef-decl name='kn_cov_options' type-id='c0585cc6' id='ac57e537'/>
    <typedef-decl name='kn_cross_entropy_options' type-id='d2e5f8d4' id='5649bc41'/>
    <typedef-decl name='kn_device' type-id='bfa2f6df' id='53891d7c'/>
    <typedef-decl name='kn_distribution' type-id='3aa6c6a7' id='32e44a30'/>
    <typedef-decl name='kn_distribution_kind' type-id='ea9e3527' id='e0b1466b'/>
    <typedef-decl name='kn_dl_managed_tensor' type-id='c586a369' id='7db11ec0'/>
    <typedef-decl name='kn_dl_tensor' type-id='3f3a10cb' id='c4be0d1e'/>
    <typedef-decl name='kn_dlpack_options' type-id='21194ad9' id='e6c0a072'/>
    <typedef-decl name='kn_dtype' type-id='6e09b566' id='3798fb8a'/>
    <typedef-decl name='kn_explain_options' type-id='702c88c5' id='92831d8c'/>
    <typedef-decl name='kn_fft_norm' type-id='efc0b175' id='fbce7d11'/>
    <typedef-decl name='kn_fft_options' type-id='4bb5e6f6' id='011f6def'/>
    <typedef-decl name='kn_fftn_options' type-id='c543dbe2' id='eee42595'/>
    <typedef-decl name='kn_formula_options' type-id='b36b39ac' id='80596b91'/>
    <typedef-decl name='kn_formula_result' type-id='c6df0d1b' id='b1430ac8'/>
    <typedef-decl name='kn_function_options' type-id='4e283550' id='03a11387'/>
    <typedef-decl name='kn_future' type-id='178e903a' id='e7181029'/>
    <typedef-decl name='kn_generator' type-id='41f1e006' id='a03bb1f7'/>
    <typedef-decl name='kn_histogram_options' type-id='ab1804e0' id='f06f00dd'/>
    <typedef-decl name='kn_histogramdd_options' type-id='a74d8810' id='50348e65'/>
    <typedef-decl name='kn_interp_options' type-id='a0f7748e' id='11c49add'/>
    <typedef-decl name='kn_isolation_options' type-id='f0437e6a' id='4b76bb5f'/>
    <typedef-decl name='kn_kernel' type-id='a10fc1b4' id='a3cd6e73'/>
    <typedef-decl name='kn_kernel_definition' type-id='d1ba3414' id='ec1a406d'/>
    <typedef-decl name='kn_kernel_options' type-id='d52f9309' id='5f900cfa'/>
    <typedef-decl name='kn_key' type-id='6770baf8' id='144dc601'/>
    <typedef-decl name='kn_language' type-id='c391d774' id='affaae18'/>
    <typedef-decl name='kn_launch_options' type-id='f3bef4fb' id='44c05a78'/>
    <typedef-decl name='kn_library_info' type-id='d2bfcd41' id='abc68fa6'/>
    <typedef-decl name='kn_loop_options' type-id='4424c87e' id='825d9ea5'/>
    <typedef-decl name='kn_loss_reduction' type-id='06c5cfbf' id='e059429b'/>
    <typedef-decl name='kn_lstsq_options' type-id='57a171dd' id='3f6008ec'/>
    <typedef-decl name='kn_lu_options' type-id='dab3098f' id='59eb8600'/>
    <typedef-decl name='kn_matmul_options' type-id='02d9e208' id='4601e4af'/>
    <typedef-decl name='kn_metadata' type-id='d0edc024' id='eea51c6f'/>
    <typedef-decl name='kn_mtx_symmetry' type-id='d416aaa8' id='f2dbe284'/>
    <typedef-decl name='kn_multivariate_normal_options' type-id='5aa01c45' id='47a73e2c'/>
    <typedef-decl name='kn_norm' type-id='4f744308' id='23a69ab4'/>
    <typedef-decl name='kn_norm_options' type-id='5e83bc2a' id='de288c09'/>
    <typedef-decl name='kn_npz' type-id='93c0e5c7' id='5ee5e02a'/>
    <typedef-decl name='kn_number' type-id='94abf41c' id='65faeb17'/>
    <typedef-decl name='kn_overlap' type-id='3643a319' id='0d5868a5'/>
    <typedef-decl name='kn_pad_mode' type-id='031cd24b' id='e9525c2f'/>
    <typedef-decl name='kn_pad_options' type-id='d6690acf' id='f74530d2'/>
    <typedef-decl name='kn_polyfit_options' type-id='21e86973' id='8c0ca48a'/>
    <typedef-decl name='kn_pool_options' type-id='43bb1ca6' id='13010a75'/>
    <typedef-decl name='kn_print_options' type-id='10629281' id='e9f78778'/>
    <typedef-decl name='kn_pullback' type-id='9fd870a1' id='0fa9494e'/>
    <typedef-decl name='kn_qr_options' type-id='0073f42f' id='49b79f4c'/>
    <typedef-decl name='kn_quantization' type-id='f9ad590f' id='4c394ff3'/>
    <typedef-decl name='kn_quantized' type-id='4276f62a' id='287b10f3'/>
    <typedef-decl name='kn_queue' type-id='69c9415c' id='4ff1dedd'/>
    <typedef-decl name='kn_range' type-id='c355817e' id='6a1a0af7'/>
    <typedef-decl name='kn_record_options' type-id='febda74d' id='caaf5f7e'/>
    <typedef-decl name='kn_recording' type-id='2faec918' id='ac22b279'/>
    <typedef-decl name='kn_reduce_options' type-id='c186c0aa' id='ac268d2d'/>
    <typedef-decl name='kn_resize_mode' type-id='5aa06868' id='6dafc18c'/>
    <typedef-decl name='kn_resize_options' type-id='1548d278' id='66e84357'/>
    <typedef-decl name='kn_restart_callback' type-id='0677f0ad' id='41020039'/>
    <typedef-decl name='kn_rope_options' type-id='fec0d0ac' id='39236cc7'/>
    <typedef-decl name='kn_save_mtx_options' type-id='a8e26ac5' id='39c10bb2'/>
    <typedef-decl name='kn_save_npz_options' type-id='bd4ddfc6' id='fb3f9039'/>
    <typedef-decl name='kn_save_safetensors_options' type-id='0256628b' id='041ad790'/>
    <typedef-decl name='kn_scan_options' type-id='3efa9d01' id='6a3e74fe'/>
    <typedef-decl name='kn_scatter_op' type-id='31a1086e' id='3750ff8a'/>
    <typedef-decl name='kn_scope' type-id='018a1adf' id='8f43535e'/>
    <typedef-decl name='kn_sddmm_options' type-id='a1ee5789' id='fa98b318'/>
    <typedef-decl name='kn_searchsorted_options' type-id='9950993d' id='9d15127a'/>
    <typedef-decl name='kn_snippet' type-id='5799a16a' id='98b0c403'/>
    <typedef-decl name='kn_sobol_options' type-id='900ad87d' id='8bf8debc'/>
    <typedef-decl name='kn_sort_options' type-id='1dbacfe8' id='9fb178fb'/>
    <typedef-decl name='kn_sparse' type-id='7c3cf619' id='ae6eca3e'/>
    <typedef-decl name='kn_sparse_algorithm' type-id='219bef64' id='f1815c10'/>
    <typedef-decl name='kn_sparse_attention_options' type-id='2596cddd' id='7a7fc526'/>
    <typedef-decl name='kn_sparse_options' type-id='2661b13c' id='c084eb07'/>
    <typedef-decl name='kn_sparse_reduction' type-id='eb195bf8' id='5643e84c'/>
    <typedef-decl name='kn_spmm_options' type-id='7f9f06ed' id='8521d192'/>
    <typedef-decl name='kn_stats' type-id='522a7400' id='71f21b49'/>
    <typedef-decl name='kn_status' type-id='f6af4558' id='a2256614'/>
    <typedef-decl name='kn_step' type-id='fcd3809f' id='16476ec8'/>
    <typedef-decl name='kn_subscript' type-id='70774a7e' id='3a28970b'/>
    <typedef-decl name='kn_subscript_kind' type-id='54b1eb12' id='5623395e'/>
    <typedef-decl name='kn_svd_options' type-id='53d89f61' id='55e5880c'/>
    <typedef-decl name='kn_top_k_options' type-id='082ad723' id='62d7e256'/>
    <typedef-decl name='kn_triangle_options' type-id='e79894fc' id='0dbcb753'/>
    <typedef-decl name='kn_unique_options' type-id='6c9b3103' id='f5336970'/>
    <typedef-decl name='kn_wrap_options' type-id='88d7105c' id='3a13fed7'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <typedef-decl name='uint16_t' type-id='253c2d2a' id='149c6638'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <typedef-decl name='uint8_t' type-id='c51d6389' id='b96825af'/>
    <typedef-decl name='uintptr_t' type-id='f0981eeb' id='e475ab95'/>
    <union-decl name='__anonymous_union__' size-in-bits='128' is-anonymous='yes' visibility='default' id='ac5ab595'>
      <data-member access='public'>
        <var-decl name='boolean' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='int8' type-id='ee31ee44' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='int16' type-id='23bd8cb5' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='int32' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='int64' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='uint8' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='uint16' type-id='149c6638' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='uint32' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='uint64' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='float32' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='complex64' type-id='83214edf' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='float64' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='complex128' type-id='a60463d4' visibility='default'/>
      </data-member>
    </union-decl>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unnamed-enum-underlying-type-64' is-anonymous='yes' size-in-bits='64' alignment-in-bits='64' id='94b8df49'/>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eed'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <type-decl name='unsigned short int' size-in-bits='16' id='f0981eec'/>
    <pointer-type-def type-id='9089c088' id='2e154b9e'/>
    <pointer-type-def type-id='2e154b9e' id='3f862c5c'/>
    <pointer-type-def type-id='aa12d1ba' id='822cd80b'/>
    <pointer-type-def type-id='b9c9a5c0' id='32246342'/>
    <pointer-type-def type-id='ff21e0f4' id='ffe0c066'/>
    <pointer-type-def type-id='a84c031d' id='26a90f95'/>
    <qualified-type-def type-id='c894953d' const='yes' id='4ab96a04'/>
    <pointer-type-def type-id='4ab96a04' id='cfe2266a'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' id='80f4b756'/>
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9'/>
    <pointer-type-def type-id='b99c00c9' id='13956559'/>
    <qualified-type-def type-id='a0eb0f08' const='yes' id='c80c3491'/>
    <pointer-type-def type-id='c80c3491' id='a6370261'/>
    <qualified-type-def type-id='9da381c4' const='yes' id='f07b7694'/>
    <pointer-type-def type-id='f07b7694' id='505bed1a'/>
    <qualified-type-def type-id='1daa21d0' const='yes' id='f7c65e40'/>
    <pointer-type-def type-id='f7c65e40' id='7746a0de'/>
    <qualified-type-def type-id='41dd4a0b' const='yes' id='66cf125b'/>
    <pointer-type-def type-id='66cf125b' id='48fa07e3'/>
    <qualified-type-def type-id='ebfe6ef5' const='yes' id='168ba705'/>
    <pointer-type-def type-id='168ba705' id='acd82efd'/>
    <qualified-type-def type-id='3b8c9037' const='yes' id='de9be247'/>
    <pointer-type-def type-id='de9be247' id='dc657197'/>
    <qualified-type-def type-id='c0155946' const='yes' id='282dad7f'/>
    <qualified-type-def type-id='69a8e50f' const='yes' id='282dad80'/>
    <pointer-type-def type-id='282dad7f' id='94e7dccf'/>
    <pointer-type-def type-id='282dad80' id='94e7dcd0'/>
    <qualified-type-def type-id='2b087429' const='yes' id='f9ff6019'/>
    <pointer-type-def type-id='f9ff6019' id='c0047049'/>
    <qualified-type-def type-id='3ca6464c' const='yes' id='abc75b3c'/>
    <pointer-type-def type-id='abc75b3c' id='80d463a2'/>
    <qualified-type-def type-id='22c6598d' const='yes' id='039617bd'/>
    <pointer-type-def type-id='039617bd' id='3c4722b5'/>
    <qualified-type-def type-id='ac57e537' const='yes' id='fa232c87'/>
    <pointer-type-def type-id='fa232c87' id='725f5457'/>
    <qualified-type-def type-id='5649bc41' const='yes' id='e5e96871'/>
    <pointer-type-def type-id='e5e96871' id='496f4741'/>
    <qualified-type-def type-id='32e44a30' const='yes' id='7f61ece0'/>
    <pointer-type-def type-id='7f61ece0' id='5127c1fe'/>
    <qualified-type-def type-id='e6c0a072' const='yes' id='598581e2'/>
    <pointer-type-def type-id='598581e2' id='b52b4dd8'/>
    <qualified-type-def type-id='92831d8c' const='yes' id='ecef563c'/>
    <pointer-type-def type-id='ecef563c' id='12c484a2'/>
    <qualified-type-def type-id='011f6def' const='yes' id='ce071d3f'/>
    <pointer-type-def type-id='ce071d3f' id='6a32c80f'/>
    <qualified-type-def type-id='eee42595' const='yes' id='b9ce1945'/>
    <pointer-type-def type-id='b9ce1945' id='ee7209bd'/>
    <qualified-type-def type-id='80596b91' const='yes' id='bc4fdf81'/>
    <pointer-type-def type-id='bc4fdf81' id='1cbd1a31'/>
    <qualified-type-def type-id='03a11387' const='yes' id='8df91957'/>
    <pointer-type-def type-id='8df91957' id='fc231fc7'/>
    <qualified-type-def type-id='a03bb1f7' const='yes' id='a40426c7'/>
    <pointer-type-def type-id='a40426c7' id='1f894717'/>
    <qualified-type-def type-id='f06f00dd' const='yes' id='3bb219ed'/>
    <pointer-type-def type-id='3bb219ed' id='c05e9445'/>
    <qualified-type-def type-id='c05e9445' const='yes' id='04d0af3a'/>
    <pointer-type-def type-id='04d0af3a' id='a4839630'/>
    <qualified-type-def type-id='50348e65' const='yes' id='a90959f5'/>
    <pointer-type-def type-id='a90959f5' id='f8b87a0d'/>
    <qualified-type-def type-id='11c49add' const='yes' id='ac45b74d'/>
    <pointer-type-def type-id='ac45b74d' id='98bfb725'/>
    <qualified-type-def type-id='4b76bb5f' const='yes' id='50c9660f'/>
    <pointer-type-def type-id='50c9660f' id='520bcc3f'/>
    <qualified-type-def type-id='5f900cfa' const='yes' id='a0dfcbea'/>
    <pointer-type-def type-id='a0dfcbea' id='004dbf40'/>
    <qualified-type-def type-id='144dc601' const='yes' id='ffbf9ad1'/>
    <pointer-type-def type-id='ffbf9ad1' id='95a0f921'/>
    <qualified-type-def type-id='f3bef4fb' const='yes' id='8230e7a8'/>
    <qualified-type-def type-id='44c05a78' const='yes' id='8230e7a9'/>
    <pointer-type-def type-id='8230e7a8' id='74fc71a6'/>
    <pointer-type-def type-id='8230e7a9' id='74fc71a7'/>
    <qualified-type-def type-id='74fc71a6' const='yes' id='9e8ae259'/>
    <pointer-type-def type-id='9e8ae259' id='07a27b09'/>
    <qualified-type-def type-id='825d9ea5' const='yes' id='4cdbfa15'/>
    <pointer-type-def type-id='4cdbfa15' id='3d4af12d'/>
    <qualified-type-def type-id='3f6008ec' const='yes' id='d437d89c'/>
    <pointer-type-def type-id='d437d89c' id='c9ea2682'/>
    <qualified-type-def type-id='59eb8600' const='yes' id='238cedb0'/>
    <pointer-type-def type-id='238cedb0' id='90da096e'/>
    <qualified-type-def type-id='4601e4af' const='yes' id='af1acc3f'/>
    <pointer-type-def type-id='af1acc3f' id='bc2f450f'/>
    <qualified-type-def type-id='d0edc024' const='yes' id='8805287f'/>
    <qualified-type-def type-id='eea51c6f' const='yes' id='88052880'/>
    <pointer-type-def type-id='8805287f' id='751e7dcf'/>
    <pointer-type-def type-id='88052880' id='751e7dd0'/>
    <qualified-type-def type-id='751e7dcf' const='yes' id='eca6075c'/>
    <pointer-type-def type-id='eca6075c' id='ff5dbec2'/>
    <qualified-type-def type-id='47a73e2c' const='yes' id='a731323c'/>
    <pointer-type-def type-id='a731323c' id='4871d8a2'/>
    <qualified-type-def type-id='de288c09' const='yes' id='95310639'/>
    <pointer-type-def type-id='95310639' id='ef2c8fe9'/>
    <qualified-type-def type-id='5ee5e02a' const='yes' id='4d21cfda'/>
    <pointer-type-def type-id='4d21cfda' id='5c3a56d0'/>
    <qualified-type-def type-id='65faeb17' const='yes' id='f9ff13e7'/>
    <pointer-type-def type-id='f9ff13e7' id='598c2bb7'/>
    <qualified-type-def type-id='f74530d2' const='yes' id='db590222'/>
    <pointer-type-def type-id='db590222' id='551e3298'/>
    <qualified-type-def type-id='8c0ca48a' const='yes' id='0a977d1a'/>
    <pointer-type-def type-id='0a977d1a' id='dc7a1290'/>
    <qualified-type-def type-id='13010a75' const='yes' id='b9a451e5'/>
    <pointer-type-def type-id='b9a451e5' id='0cacc8dd'/>
    <qualified-type-def type-id='e9f78778' const='yes' id='028fd108'/>
    <pointer-type-def type-id='028fd108' id='2a663886'/>
    <qualified-type-def type-id='0fa9494e' const='yes' id='b9fed1de'/>
    <pointer-type-def type-id='b9fed1de' id='c024831c'/>
    <qualified-type-def type-id='49b79f4c' const='yes' id='49cb5a9c'/>
    <pointer-type-def type-id='49cb5a9c' id='e11fcc82'/>
    <qualified-type-def type-id='287b10f3' const='yes' id='0e563363'/>
    <pointer-type-def type-id='0e563363' id='dab2bbeb'/>
    <qualified-type-def type-id='caaf5f7e' const='yes' id='38eb13ce'/>
    <pointer-type-def type-id='38eb13ce' id='7e104fec'/>
    <qualified-type-def type-id='ac22b279' const='yes' id='78b2a0a9'/>
    <pointer-type-def type-id='78b2a0a9' id='8432ae39'/>
    <qualified-type-def type-id='ac268d2d' const='yes' id='32ee52bd'/>
    <pointer-type-def type-id='32ee52bd' id='c42c03b5'/>
    <qualified-type-def type-id='66e84357' const='yes' id='39cf27c7'/>
    <pointer-type-def type-id='39cf27c7' id='ee1bda17'/>
    <qualified-type-def type-id='39236cc7' const='yes' id='cb3fb517'/>
    <pointer-type-def type-id='cb3fb517' id='324a4f07'/>
    <qualified-type-def type-id='39c10bb2' const='yes' id='945a5ee2'/>
    <pointer-type-def type-id='945a5ee2' id='524334d8'/>
    <qualified-type-def type-id='fb3f9039' const='yes' id='d77834a9'/>
    <pointer-type-def type-id='d77834a9' id='b53aaa39'/>
    <qualified-type-def type-id='041ad790' const='yes' id='d11ede20'/>
    <pointer-type-def type-id='d11ede20' id='3d9789be'/>
    <qualified-type-def type-id='6a3e74fe' const='yes' id='687999ee'/>
    <pointer-type-def type-id='687999ee' id='3b6d0f8c'/>
    <qualified-type-def type-id='8f43535e' const='yes' id='9a5c8f0e'/>
    <pointer-type-def type-id='9a5c8f0e' id='23b555ac'/>
    <qualified-type-def type-id='fa98b318' const='yes' id='6c083528'/>
    <pointer-type-def type-id='6c083528' id='12eb7226'/>
    <qualified-type-def type-id='9d15127a' const='yes' id='2a8f282a'/>
    <pointer-type-def type-id='2a8f282a' id='ff5bf800'/>
    <qualified-type-def type-id='5799a16a' const='yes' id='d989a2b3'/>
    <qualified-type-def type-id='98b0c403' const='yes' id='d989a2b4'/>
    <pointer-type-def type-id='d989a2b3' id='0caaf6db'/>
    <pointer-type-def type-id='d989a2b4' id='0caaf6dc'/>
    <qualified-type-def type-id='0caaf6dc' const='yes' id='95986f50'/>
    <pointer-type-def type-id='95986f50' id='f8f77d0e'/>
    <qualified-type-def type-id='8bf8debc' const='yes' id='5d4faccc'/>
    <pointer-type-def type-id='5d4faccc' id='ca6d2e12'/>
    <qualified-type-def type-id='9fb178fb' const='yes' id='44fe0cab'/>
    <pointer-type-def type-id='44fe0cab' id='1cedaf13'/>
    <qualified-type-def type-id='ae6eca3e' const='yes' id='f176634e'/>
    <pointer-type-def type-id='f176634e' id='815e766c'/>
    <qualified-type-def type-id='7a7fc526' const='yes' id='55c8f2b6'/>
    <pointer-type-def type-id='55c8f2b6' id='a755eb94'/>
    <qualified-type-def type-id='c084eb07' const='yes' id='7caa3897'/>
    <pointer-type-def type-id='7caa3897' id='fcf75187'/>
    <qualified-type-def type-id='8521d192' const='yes' id='e4733fe2'/>
    <pointer-type-def type-id='e4733fe2' id='696d67d8'/>
    <qualified-type-def type-id='3a28970b' const='yes' id='df78f73b'/>
    <pointer-type-def type-id='df78f73b' id='dc6cefc3'/>
    <qualified-type-def type-id='55e5880c' const='yes' id='548812fc'/>
    <pointer-type-def type-id='548812fc' id='e835a6e2'/>
    <qualified-type-def type-id='62d7e256' const='yes' id='43f8b6a6'/>
    <pointer-type-def type-id='43f8b6a6' id='8c875e64'/>
    <qualified-type-def type-id='0dbcb753' const='yes' id='57d067a3'/>
    <pointer-type-def type-id='57d067a3' id='c612fcab'/>
    <qualified-type-def type-id='f5336970' const='yes' id='c68b5320'/>
    <pointer-type-def type-id='c68b5320' id='9753b8be'/>
    <qualified-type-def type-id='3a13fed7' const='yes' id='d7ef9b47'/>
    <pointer-type-def type-id='d7ef9b47' id='5b31ac97'/>
    <qualified-type-def type-id='b59d7dce' const='yes' id='d0fa5dde'/>
    <pointer-type-def type-id='d0fa5dde' id='ee21e71c'/>
    <qualified-type-def type-id='e475ab95' const='yes' id='1e37e0e5'/>
    <pointer-type-def type-id='1e37e0e5' id='60f6e5dd'/>
    <pointer-type-def type-id='a0eb0f08' id='7408d286'/>
    <pointer-type-def type-id='a6c45d85' id='361f7a7d'/>
    <pointer-type-def type-id='69245fbd' id='6642b559'/>
    <pointer-type-def type-id='a38c8790' id='cda6f9fa'/>
    <pointer-type-def type-id='cd1de724' id='26610c46'/>
    <pointer-type-def type-id='95e97e5e' id='7292109c'/>
    <pointer-type-def type-id='3ff5601b' id='4aafb922'/>
    <pointer-type-def type-id='9da381c4' id='cb785ebf'/>
    <pointer-type-def type-id='1daa21d0' id='e4da91b1'/>
    <pointer-type-def type-id='e4da91b1' id='df133701'/>
    <pointer-type-def type-id='41dd4a0b' id='9e0dc0c8'/>
    <qualified-type-def type-id='9e0dc0c8' const='yes' id='5113391b'/>
    <pointer-type-def type-id='5113391b' id='d2430823'/>
    <pointer-type-def type-id='9e0dc0c8' id='b1a6a3c6'/>
    <pointer-type-def type-id='26b7bbf8' id='3e3cf3fb'/>
    <pointer-type-def type-id='5238ca4d' id='c88285d0'/>
    <pointer-type-def type-id='fba363ed' id='24b7ce76'/>
    <pointer-type-def type-id='2b087429' id='77bb8bc0'/>
    <pointer-type-def type-id='77bb8bc0' id='663d415e'/>
    <pointer-type-def type-id='53891d7c' id='ff6347d7'/>
    <pointer-type-def type-id='ff6347d7' id='064a5347'/>
    <pointer-type-def type-id='c586a369' id='af13f451'/>
    <pointer-type-def type-id='b1430ac8' id='45d0f74b'/>
    <pointer-type-def type-id='e7181029' id='80ae8708'/>
    <pointer-type-def type-id='80ae8708' id='b4beba86'/>
    <pointer-type-def type-id='a03bb1f7' id='8a5b872c'/>
    <pointer-type-def type-id='8a5b872c' id='d4158e72'/>
    <pointer-type-def type-id='a3cd6e73' id='2ad1bb42'/>
    <pointer-type-def type-id='2ad1bb42' id='d02a04b8'/>
    <pointer-type-def type-id='ec1a406d' id='5b13b102'/>
    <pointer-type-def type-id='abc68fa6' id='a0abfcf9'/>
    <pointer-type-def type-id='5ee5e02a' id='db5bf47f'/>
    <pointer-type-def type-id='db5bf47f' id='a6c1a1cf'/>
    <pointer-type-def type-id='65faeb17' id='0bb4a89a'/>
    <pointer-type-def type-id='0fa9494e' id='1b5626f9'/>
    <pointer-type-def type-id='1b5626f9' id='db9f1e29'/>
    <pointer-type-def type-id='287b10f3' id='f1300098'/>
    <pointer-type-def type-id='4ff1dedd' id='bf7e86aa'/>
    <pointer-type-def type-id='bf7e86aa' id='f42dbb80'/>
    <pointer-type-def type-id='6a1a0af7' id='f4e5d014'/>
    <pointer-type-def type-id='ac22b279' id='01c9f24e'/>
    <pointer-type-def type-id='01c9f24e' id='34e8936c'/>
    <pointer-type-def type-id='41020039' id='a0eeaa9c'/>
    <pointer-type-def type-id='8f43535e' id='0129c6a7'/>
    <pointer-type-def type-id='ae6eca3e' id='fe82b481'/>
    <pointer-type-def type-id='fe82b481' id='52c26931'/>
    <pointer-type-def type-id='71f21b49' id='d60600a6'/>
    <pointer-type-def type-id='16476ec8' id='8528599b'/>
    <pointer-type-def type-id='b59d7dce' id='78c01427'/>
    <pointer-type-def type-id='f1511028' id='4b99394a'/>
    <pointer-type-def type-id='61e8e441' id='80085835'/>
    <pointer-type-def type-id='c3a597db' id='302e012f'/>
    <pointer-type-def type-id='cf4bb197' id='7c8d95d3'/>
    <pointer-type-def type-id='6152b056' id='2a769f98'/>
    <pointer-type-def type-id='c5c76c9c' id='b7f9d8e6'/>
    <pointer-type-def type-id='48b5725f' id='eaa32e2f'/>
    <qualified-type-def type-id='eaa32e2f' const='yes' id='83be723c'/>
    <pointer-type-def type-id='83be723c' id='7acd98a2'/>
    <pointer-type-def type-id='eaa32e2f' id='63e171df'/>
    <class-decl name='DLManagedTensorVersioned' is-struct='yes' visibility='default' is-declaration-only='yes' id='9089c088'/>
    <class-decl name='_IO_FILE' is-struct='yes' visibility='default' is-declaration-only='yes' id='ec1ed955'/>
    <class-decl name='kn_archive' is-struct='yes' visibility='default' is-declaration-only='yes' id='8b86d139'/>
    <class-decl name='kn_array' is-struct='yes' visibility='default' is-declaration-only='yes' id='5719177a'/>
    <class-decl name='kn_communicator' is-struct='yes' visibility='default' is-declaration-only='yes' id='27b01cb2'/>
    <class-decl name='kn_device' is-struct='yes' visibility='default' is-declaration-only='yes' id='bfa2f6df'/>
    <class-decl name='kn_future' is-struct='yes' visibility='default' is-declaration-only='yes' id='178e903a'/>
    <class-decl name='kn_generator' is-struct='yes' visibility='default' is-declaration-only='yes' id='41f1e006'/>
    <class-decl name='kn_kernel' is-struct='yes' visibility='default' is-declaration-only='yes' id='a10fc1b4'/>
    <class-decl name='kn_npz' is-struct='yes' visibility='default' is-declaration-only='yes' id='93c0e5c7'/>
    <class-decl name='kn_pullback' is-struct='yes' visibility='default' is-declaration-only='yes' id='9fd870a1'/>
    <class-decl name='kn_quantized' is-struct='yes' visibility='default' is-declaration-only='yes' id='4276f62a'/>
    <class-decl name='kn_queue' is-struct='yes' visibility='default' is-declaration-only='yes' id='69c9415c'/>
    <class-decl name='kn_recording' is-struct='yes' visibility='default' is-declaration-only='yes' id='2faec918'/>
    <class-decl name='kn_scope' is-struct='yes' visibility='default' is-declaration-only='yes' id='018a1adf'/>
    <class-decl name='kn_sparse' is-struct='yes' visibility='default' is-declaration-only='yes' id='7c3cf619'/>
    <type-decl name='void' id='48b5725f'/>
    <function-decl name='kn_version' mangled-name='kn_version' visibility='default' binding='global' elf-symbol-id='kn_version'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_last_error' mangled-name='kn_last_error' visibility='default' binding='global' elf-symbol-id='kn_last_error'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_status_name' mangled-name='kn_status_name' visibility='default' binding='global' elf-symbol-id='kn_status_name'>
      <parameter type-id='a2256614'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_dtype_name' mangled-name='kn_dtype_name' visibility='default' binding='global' elf-symbol-id='kn_dtype_name'>
      <parameter type-id='3798fb8a'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_dtype_from_name' mangled-name='kn_dtype_from_name' visibility='default' binding='global' elf-symbol-id='kn_dtype_from_name'>
      <parameter type-id='80f4b756'/>
      <return type-id='3798fb8a'/>
    </function-decl>
    <function-decl name='kn_dtype_size' mangled-name='kn_dtype_size' visibility='default' binding='global' elf-symbol-id='kn_dtype_size'>
      <parameter type-id='3798fb8a'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='kn_result_type' mangled-name='kn_result_type' visibility='default' binding='global' elf-symbol-id='kn_result_type'>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='3798fb8a'/>
      <return type-id='3798fb8a'/>
    </function-decl>
    <function-decl name='kn_device_stream' mangled-name='kn_device_stream' visibility='default' binding='global' elf-symbol-id='kn_device_stream'>
      <parameter type-id='ff6347d7'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='kn_stream_wait_for_kiln' mangled-name='kn_stream_wait_for_kiln' visibility='default' binding='global' elf-symbol-id='kn_stream_wait_for_kiln'>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_wait_for_stream' mangled-name='kn_wait_for_stream' visibility='default' binding='global' elf-symbol-id='kn_wait_for_stream'>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_data_pointer' mangled-name='kn_data_pointer' visibility='default' binding='global' elf-symbol-id='kn_data_pointer'>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='63e171df'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_to_dlpack' mangled-name='kn_to_dlpack' visibility='default' binding='global' elf-symbol-id='kn_to_dlpack'>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='b52b4dd8'/>
      <parameter type-id='3f862c5c'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_from_dlpack' mangled-name='kn_from_dlpack' visibility='default' binding='global' elf-symbol-id='kn_from_dlpack'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='2e154b9e'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_device_to_dlpack' mangled-name='kn_device_to_dlpack' visibility='default' binding='global' elf-symbol-id='kn_device_to_dlpack'>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='4aafb922'/>
      <parameter type-id='4aafb922'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_quantization_name' mangled-name='kn_quantization_name' visibility='default' binding='global' elf-symbol-id='kn_quantization_name'>
      <parameter type-id='4c394ff3'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_quantization_from_name' mangled-name='kn_quantization_from_name' visibility='default' binding='global' elf-symbol-id='kn_quantization_from_name'>
      <parameter type-id='80f4b756'/>
      <return type-id='4c394ff3'/>
    </function-decl>
    <function-decl name='kn_quantize' mangled-name='kn_quantize' visibility='default' binding='global' elf-symbol-id='kn_quantize'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='4c394ff3'/>
      <return type-id='f1300098'/>
    </function-decl>
    <function-decl name='kn_quantized_from_bytes' mangled-name='kn_quantized_from_bytes' visibility='default' binding='global' elf-symbol-id='kn_quantized_from_bytes'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='4c394ff3'/>
      <return type-id='f1300098'/>
    </function-decl>
    <function-decl name='kn_quantized_bytes' mangled-name='kn_quantized_bytes' visibility='default' binding='global' elf-symbol-id='kn_quantized_bytes'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='f1300098'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_dequantize' mangled-name='kn_dequantize' visibility='default' binding='global' elf-symbol-id='kn_dequantize'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='f1300098'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_quantized_take' mangled-name='kn_quantized_take' visibility='default' binding='global' elf-symbol-id='kn_quantized_take'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='f1300098'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_quantized_matmul' mangled-name='kn_quantized_matmul' visibility='default' binding='global' elf-symbol-id='kn_quantized_matmul'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='f1300098'/>
      <parameter type-id='c894953d'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_quantized_retain' mangled-name='kn_quantized_retain' visibility='default' binding='global' elf-symbol-id='kn_quantized_retain'>
      <parameter type-id='f1300098'/>
      <return type-id='f1300098'/>
    </function-decl>
    <function-decl name='kn_quantized_release' mangled-name='kn_quantized_release' visibility='default' binding='global' elf-symbol-id='kn_quantized_release'>
      <parameter type-id='f1300098'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_quantized_status' mangled-name='kn_quantized_status' visibility='default' binding='global' elf-symbol-id='kn_quantized_status'>
      <parameter type-id='dab2bbeb'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_quantized_message' mangled-name='kn_quantized_message' visibility='default' binding='global' elf-symbol-id='kn_quantized_message'>
      <parameter type-id='dab2bbeb'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_quantized_format' mangled-name='kn_quantized_format' visibility='default' binding='global' elf-symbol-id='kn_quantized_format'>
      <parameter type-id='dab2bbeb'/>
      <return type-id='4c394ff3'/>
    </function-decl>
    <function-decl name='kn_quantized_ndim' mangled-name='kn_quantized_ndim' visibility='default' binding='global' elf-symbol-id='kn_quantized_ndim'>
      <parameter type-id='dab2bbeb'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='kn_quantized_shape' mangled-name='kn_quantized_shape' visibility='default' binding='global' elf-symbol-id='kn_quantized_shape'>
      <parameter type-id='dab2bbeb'/>
      <return type-id='505bed1a'/>
    </function-decl>
    <function-decl name='kn_safetensors_available' mangled-name='kn_safetensors_available' visibility='default' binding='global' elf-symbol-id='kn_safetensors_available'>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_archive_open' mangled-name='kn_archive_open' visibility='default' binding='global' elf-symbol-id='kn_archive_open'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='df133701'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_archive_close' mangled-name='kn_archive_close' visibility='default' binding='global' elf-symbol-id='kn_archive_close'>
      <parameter type-id='e4da91b1'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_archive_count' mangled-name='kn_archive_count' visibility='default' binding='global' elf-symbol-id='kn_archive_count'>
      <parameter type-id='7746a0de'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='kn_archive_name' mangled-name='kn_archive_name' visibility='default' binding='global' elf-symbol-id='kn_archive_name'>
      <parameter type-id='7746a0de'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_archive_load' mangled-name='kn_archive_load' visibility='default' binding='global' elf-symbol-id='kn_archive_load'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='e4da91b1'/>
      <parameter type-id='80f4b756'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_archive_quantization' mangled-name='kn_archive_quantization' visibility='default' binding='global' elf-symbol-id='kn_archive_quantization'>
      <parameter type-id='7746a0de'/>
      <parameter type-id='80f4b756'/>
      <return type-id='4c394ff3'/>
    </function-decl>
    <function-decl name='kn_archive_load_quantized' mangled-name='kn_archive_load_quantized' visibility='default' binding='global' elf-symbol-id='kn_archive_load_quantized'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='e4da91b1'/>
      <parameter type-id='80f4b756'/>
      <return type-id='f1300098'/>
    </function-decl>
    <function-decl name='kn_archive_key' mangled-name='kn_archive_key' visibility='default' binding='global' elf-symbol-id='kn_archive_key'>
      <parameter type-id='7746a0de'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_archive_metadata' mangled-name='kn_archive_metadata' visibility='default' binding='global' elf-symbol-id='kn_archive_metadata'>
      <parameter type-id='7746a0de'/>
      <parameter type-id='80f4b756'/>
      <return type-id='751e7dd0'/>
    </function-decl>
    <function-decl name='kn_save_safetensors' mangled-name='kn_save_safetensors' visibility='default' binding='global' elf-symbol-id='kn_save_safetensors'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='13956559'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='3d9789be'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_scope_new' mangled-name='kn_scope_new' visibility='default' binding='global' elf-symbol-id='kn_scope_new'>
      <return type-id='0129c6a7'/>
    </function-decl>
    <function-decl name='kn_scope_clear' mangled-name='kn_scope_clear' visibility='default' binding='global' elf-symbol-id='kn_scope_clear'>
      <parameter type-id='0129c6a7'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_scope_free' mangled-name='kn_scope_free' visibility='default' binding='global' elf-symbol-id='kn_scope_free'>
      <parameter type-id='0129c6a7'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_scope_status' mangled-name='kn_scope_status' visibility='default' binding='global' elf-symbol-id='kn_scope_status'>
      <parameter type-id='23b555ac'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_scope_message' mangled-name='kn_scope_message' visibility='default' binding='global' elf-symbol-id='kn_scope_message'>
      <parameter type-id='23b555ac'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_retain' mangled-name='kn_retain' visibility='default' binding='global' elf-symbol-id='kn_retain'>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_release' mangled-name='kn_release' visibility='default' binding='global' elf-symbol-id='kn_release'>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_set' mangled-name='kn_set' visibility='default' binding='global' elf-symbol-id='kn_set'>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_array_status' mangled-name='kn_array_status' visibility='default' binding='global' elf-symbol-id='kn_array_status'>
      <parameter type-id='48fa07e3'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_array_message' mangled-name='kn_array_message' visibility='default' binding='global' elf-symbol-id='kn_array_message'>
      <parameter type-id='48fa07e3'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_array_dtype' mangled-name='kn_array_dtype' visibility='default' binding='global' elf-symbol-id='kn_array_dtype'>
      <parameter type-id='48fa07e3'/>
      <return type-id='3798fb8a'/>
    </function-decl>
    <function-decl name='kn_array_ndim' mangled-name='kn_array_ndim' visibility='default' binding='global' elf-symbol-id='kn_array_ndim'>
      <parameter type-id='48fa07e3'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='kn_array_shape' mangled-name='kn_array_shape' visibility='default' binding='global' elf-symbol-id='kn_array_shape'>
      <parameter type-id='48fa07e3'/>
      <return type-id='505bed1a'/>
    </function-decl>
    <function-decl name='kn_array_size' mangled-name='kn_array_size' visibility='default' binding='global' elf-symbol-id='kn_array_size'>
      <parameter type-id='48fa07e3'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='kn_array_device' mangled-name='kn_array_device' visibility='default' binding='global' elf-symbol-id='kn_array_device'>
      <parameter type-id='48fa07e3'/>
      <return type-id='ff6347d7'/>
    </function-decl>
    <function-decl name='kn_concat' mangled-name='kn_concat' visibility='default' binding='global' elf-symbol-id='kn_concat'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_stack' mangled-name='kn_stack' visibility='default' binding='global' elf-symbol-id='kn_stack'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_roll' mangled-name='kn_roll' visibility='default' binding='global' elf-symbol-id='kn_roll'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='505bed1a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_repeat' mangled-name='kn_repeat' visibility='default' binding='global' elf-symbol-id='kn_repeat'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_tile' mangled-name='kn_tile' visibility='default' binding='global' elf-symbol-id='kn_tile'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_pad' mangled-name='kn_pad' visibility='default' binding='global' elf-symbol-id='kn_pad'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='551e3298'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_tril' mangled-name='kn_tril' visibility='default' binding='global' elf-symbol-id='kn_tril'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_triu' mangled-name='kn_triu' visibility='default' binding='global' elf-symbol-id='kn_triu'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_meshgrid' mangled-name='kn_meshgrid' visibility='default' binding='global' elf-symbol-id='kn_meshgrid'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='c894953d'/>
      <parameter type-id='b1a6a3c6'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_bool' mangled-name='kn_bool' visibility='default' binding='global' elf-symbol-id='kn_bool'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='c894953d'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_int' mangled-name='kn_int' visibility='default' binding='global' elf-symbol-id='kn_int'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_uint' mangled-name='kn_uint' visibility='default' binding='global' elf-symbol-id='kn_uint'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_float' mangled-name='kn_float' visibility='default' binding='global' elf-symbol-id='kn_float'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_complex' mangled-name='kn_complex' visibility='default' binding='global' elf-symbol-id='kn_complex'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_from_host' mangled-name='kn_from_host' visibility='default' binding='global' elf-symbol-id='kn_from_host'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_wrap' mangled-name='kn_wrap' visibility='default' binding='global' elf-symbol-id='kn_wrap'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='5b31ac97'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_full' mangled-name='kn_full' visibility='default' binding='global' elf-symbol-id='kn_full'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_zeros' mangled-name='kn_zeros' visibility='default' binding='global' elf-symbol-id='kn_zeros'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_ones' mangled-name='kn_ones' visibility='default' binding='global' elf-symbol-id='kn_ones'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_arange' mangled-name='kn_arange' visibility='default' binding='global' elf-symbol-id='kn_arange'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_arange_i64' mangled-name='kn_arange_i64' visibility='default' binding='global' elf-symbol-id='kn_arange_i64'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_linspace' mangled-name='kn_linspace' visibility='default' binding='global' elf-symbol-id='kn_linspace'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='c894953d'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_eye' mangled-name='kn_eye' visibility='default' binding='global' elf-symbol-id='kn_eye'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_copy' mangled-name='kn_copy' visibility='default' binding='global' elf-symbol-id='kn_copy'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_to_device' mangled-name='kn_to_device' visibility='default' binding='global' elf-symbol-id='kn_to_device'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='ff6347d7'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_device_open' mangled-name='kn_device_open' visibility='default' binding='global' elf-symbol-id='kn_device_open'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='064a5347'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_device_fallback_reason' mangled-name='kn_device_fallback_reason' visibility='default' binding='global' elf-symbol-id='kn_device_fallback_reason'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_device_kind' mangled-name='kn_device_kind' visibility='default' binding='global' elf-symbol-id='kn_device_kind'>
      <parameter type-id='95e97e5e'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_device_count' mangled-name='kn_device_count' visibility='default' binding='global' elf-symbol-id='kn_device_count'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='7292109c'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_device_name' mangled-name='kn_device_name' visibility='default' binding='global' elf-symbol-id='kn_device_name'>
      <parameter type-id='ff6347d7'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_device_description' mangled-name='kn_device_description' visibility='default' binding='global' elf-symbol-id='kn_device_description'>
      <parameter type-id='ff6347d7'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_synchronize' mangled-name='kn_synchronize' visibility='default' binding='global' elf-symbol-id='kn_synchronize'>
      <parameter type-id='ff6347d7'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_set_num_threads' mangled-name='kn_set_num_threads' visibility='default' binding='global' elf-symbol-id='kn_set_num_threads'>
      <parameter type-id='95e97e5e'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_get_num_threads' mangled-name='kn_get_num_threads' visibility='default' binding='global' elf-symbol-id='kn_get_num_threads'>
      <parameter type-id='7292109c'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_set_memory_limit' mangled-name='kn_set_memory_limit' visibility='default' binding='global' elf-symbol-id='kn_set_memory_limit'>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_trim_memory' mangled-name='kn_trim_memory' visibility='default' binding='global' elf-symbol-id='kn_trim_memory'>
      <parameter type-id='ff6347d7'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_device_stats' mangled-name='kn_device_stats' visibility='default' binding='global' elf-symbol-id='kn_device_stats'>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='d60600a6'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_reset_peak' mangled-name='kn_reset_peak' visibility='default' binding='global' elf-symbol-id='kn_reset_peak'>
      <parameter type-id='ff6347d7'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_index' mangled-name='kn_index' visibility='default' binding='global' elf-symbol-id='kn_index'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='dc6cefc3'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_assign' mangled-name='kn_assign' visibility='default' binding='global' elf-symbol-id='kn_assign'>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='dc6cefc3'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_assign_where' mangled-name='kn_assign_where' visibility='default' binding='global' elf-symbol-id='kn_assign_where'>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_mask_is_sparse' mangled-name='kn_mask_is_sparse' visibility='default' binding='global' elf-symbol-id='kn_mask_is_sparse'>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='kn_known_equal' mangled-name='kn_known_equal' visibility='default' binding='global' elf-symbol-id='kn_known_equal'>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='kn_assign_view' mangled-name='kn_assign_view' visibility='default' binding='global' elf-symbol-id='kn_assign_view'>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_key_from_seed' mangled-name='kn_key_from_seed' visibility='default' binding='global' elf-symbol-id='kn_key_from_seed'>
      <parameter type-id='9c313c2d'/>
      <return type-id='144dc601'/>
    </function-decl>
    <function-decl name='kn_key_split' mangled-name='kn_key_split' visibility='default' binding='global' elf-symbol-id='kn_key_split'>
      <parameter type-id='144dc601'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='144dc601'/>
    </function-decl>
    <function-decl name='kn_key_fold_in' mangled-name='kn_key_fold_in' visibility='default' binding='global' elf-symbol-id='kn_key_fold_in'>
      <parameter type-id='144dc601'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='144dc601'/>
    </function-decl>
    <function-decl name='kn_key_skip' mangled-name='kn_key_skip' visibility='default' binding='global' elf-symbol-id='kn_key_skip'>
      <parameter type-id='144dc601'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='144dc601'/>
    </function-decl>
    <function-decl name='kn_distribution_name' mangled-name='kn_distribution_name' visibility='default' binding='global' elf-symbol-id='kn_distribution_name'>
      <parameter type-id='e0b1466b'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_distribution_parameter' mangled-name='kn_distribution_parameter' visibility='default' binding='global' elf-symbol-id='kn_distribution_parameter'>
      <parameter type-id='e0b1466b'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_random' mangled-name='kn_random' visibility='default' binding='global' elf-symbol-id='kn_random'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='5127c1fe'/>
      <parameter type-id='144dc601'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_random_fill' mangled-name='kn_random_fill' visibility='default' binding='global' elf-symbol-id='kn_random_fill'>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='dc6cefc3'/>
      <parameter type-id='5127c1fe'/>
      <parameter type-id='144dc601'/>
      <return type-id='80ae8708'/>
    </function-decl>
    <function-decl name='kn_multivariate_normal' mangled-name='kn_multivariate_normal' visibility='default' binding='global' elf-symbol-id='kn_multivariate_normal'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='144dc601'/>
      <parameter type-id='4871d8a2'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_dirichlet' mangled-name='kn_dirichlet' visibility='default' binding='global' elf-symbol-id='kn_dirichlet'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='144dc601'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_multinomial' mangled-name='kn_multinomial' visibility='default' binding='global' elf-symbol-id='kn_multinomial'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='144dc601'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_multivariate_hypergeometric' mangled-name='kn_multivariate_hypergeometric' visibility='default' binding='global' elf-symbol-id='kn_multivariate_hypergeometric'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='144dc601'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_permuted' mangled-name='kn_permuted' visibility='default' binding='global' elf-symbol-id='kn_permuted'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='144dc601'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_permutation' mangled-name='kn_permutation' visibility='default' binding='global' elf-symbol-id='kn_permutation'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='144dc601'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_choice' mangled-name='kn_choice' visibility='default' binding='global' elf-symbol-id='kn_choice'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='144dc601'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sobol' mangled-name='kn_sobol' visibility='default' binding='global' elf-symbol-id='kn_sobol'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='144dc601'/>
      <parameter type-id='ca6d2e12'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_generator_new' mangled-name='kn_generator_new' visibility='default' binding='global' elf-symbol-id='kn_generator_new'>
      <parameter type-id='144dc601'/>
      <parameter type-id='d4158e72'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_generator_free' mangled-name='kn_generator_free' visibility='default' binding='global' elf-symbol-id='kn_generator_free'>
      <parameter type-id='8a5b872c'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_generator_next' mangled-name='kn_generator_next' visibility='default' binding='global' elf-symbol-id='kn_generator_next'>
      <parameter type-id='8a5b872c'/>
      <return type-id='144dc601'/>
    </function-decl>
    <function-decl name='kn_generator_save' mangled-name='kn_generator_save' visibility='default' binding='global' elf-symbol-id='kn_generator_save'>
      <parameter type-id='1f894717'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_generator_restore' mangled-name='kn_generator_restore' visibility='default' binding='global' elf-symbol-id='kn_generator_restore'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='d4158e72'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_sum' mangled-name='kn_sum' visibility='default' binding='global' elf-symbol-id='kn_sum'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_prod' mangled-name='kn_prod' visibility='default' binding='global' elf-symbol-id='kn_prod'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_min' mangled-name='kn_min' visibility='default' binding='global' elf-symbol-id='kn_min'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_max' mangled-name='kn_max' visibility='default' binding='global' elf-symbol-id='kn_max'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_mean' mangled-name='kn_mean' visibility='default' binding='global' elf-symbol-id='kn_mean'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_var' mangled-name='kn_var' visibility='default' binding='global' elf-symbol-id='kn_var'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_std' mangled-name='kn_std' visibility='default' binding='global' elf-symbol-id='kn_std'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_argmin' mangled-name='kn_argmin' visibility='default' binding='global' elf-symbol-id='kn_argmin'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_argmax' mangled-name='kn_argmax' visibility='default' binding='global' elf-symbol-id='kn_argmax'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_all' mangled-name='kn_all' visibility='default' binding='global' elf-symbol-id='kn_all'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_any' mangled-name='kn_any' visibility='default' binding='global' elf-symbol-id='kn_any'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_count_nonzero' mangled-name='kn_count_nonzero' visibility='default' binding='global' elf-symbol-id='kn_count_nonzero'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_logsumexp' mangled-name='kn_logsumexp' visibility='default' binding='global' elf-symbol-id='kn_logsumexp'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_softmax' mangled-name='kn_softmax' visibility='default' binding='global' elf-symbol-id='kn_softmax'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_cholesky' mangled-name='kn_cholesky' visibility='default' binding='global' elf-symbol-id='kn_cholesky'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c612fcab'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_lu' mangled-name='kn_lu' visibility='default' binding='global' elf-symbol-id='kn_lu'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='90da096e'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_qr' mangled-name='kn_qr' visibility='default' binding='global' elf-symbol-id='kn_qr'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='e11fcc82'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_svd' mangled-name='kn_svd' visibility='default' binding='global' elf-symbol-id='kn_svd'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='e835a6e2'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_svdvals' mangled-name='kn_svdvals' visibility='default' binding='global' elf-symbol-id='kn_svdvals'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_eigh' mangled-name='kn_eigh' visibility='default' binding='global' elf-symbol-id='kn_eigh'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='c612fcab'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_eigvalsh' mangled-name='kn_eigvalsh' visibility='default' binding='global' elf-symbol-id='kn_eigvalsh'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c612fcab'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_eig' mangled-name='kn_eig' visibility='default' binding='global' elf-symbol-id='kn_eig'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='b1a6a3c6'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_eigvals' mangled-name='kn_eigvals' visibility='default' binding='global' elf-symbol-id='kn_eigvals'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_solve' mangled-name='kn_solve' visibility='default' binding='global' elf-symbol-id='kn_solve'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_solve_triangular' mangled-name='kn_solve_triangular' visibility='default' binding='global' elf-symbol-id='kn_solve_triangular'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c612fcab'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_inv' mangled-name='kn_inv' visibility='default' binding='global' elf-symbol-id='kn_inv'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_det' mangled-name='kn_det' visibility='default' binding='global' elf-symbol-id='kn_det'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_slogdet' mangled-name='kn_slogdet' visibility='default' binding='global' elf-symbol-id='kn_slogdet'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='b1a6a3c6'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_matrix_rank' mangled-name='kn_matrix_rank' visibility='default' binding='global' elf-symbol-id='kn_matrix_rank'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_pinv' mangled-name='kn_pinv' visibility='default' binding='global' elf-symbol-id='kn_pinv'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_lstsq' mangled-name='kn_lstsq' visibility='default' binding='global' elf-symbol-id='kn_lstsq'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c9ea2682'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_vector_norm' mangled-name='kn_vector_norm' visibility='default' binding='global' elf-symbol-id='kn_vector_norm'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_matrix_norm' mangled-name='kn_matrix_norm' visibility='default' binding='global' elf-symbol-id='kn_matrix_norm'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='23a69ab4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_trace' mangled-name='kn_trace' visibility='default' binding='global' elf-symbol-id='kn_trace'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='3798fb8a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_matrix_power' mangled-name='kn_matrix_power' visibility='default' binding='global' elf-symbol-id='kn_matrix_power'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_outer' mangled-name='kn_outer' visibility='default' binding='global' elf-symbol-id='kn_outer'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_cross' mangled-name='kn_cross' visibility='default' binding='global' elf-symbol-id='kn_cross'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sparse_retain' mangled-name='kn_sparse_retain' visibility='default' binding='global' elf-symbol-id='kn_sparse_retain'>
      <parameter type-id='fe82b481'/>
      <return type-id='fe82b481'/>
    </function-decl>
    <function-decl name='kn_sparse_release' mangled-name='kn_sparse_release' visibility='default' binding='global' elf-symbol-id='kn_sparse_release'>
      <parameter type-id='fe82b481'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_sparse_set' mangled-name='kn_sparse_set' visibility='default' binding='global' elf-symbol-id='kn_sparse_set'>
      <parameter type-id='52c26931'/>
      <parameter type-id='fe82b481'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_sparse_status' mangled-name='kn_sparse_status' visibility='default' binding='global' elf-symbol-id='kn_sparse_status'>
      <parameter type-id='815e766c'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_sparse_message' mangled-name='kn_sparse_message' visibility='default' binding='global' elf-symbol-id='kn_sparse_message'>
      <parameter type-id='815e766c'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_sparse_row_count' mangled-name='kn_sparse_row_count' visibility='default' binding='global' elf-symbol-id='kn_sparse_row_count'>
      <parameter type-id='815e766c'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='kn_sparse_column_count' mangled-name='kn_sparse_column_count' visibility='default' binding='global' elf-symbol-id='kn_sparse_column_count'>
      <parameter type-id='815e766c'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='kn_sparse_entry_count' mangled-name='kn_sparse_entry_count' visibility='default' binding='global' elf-symbol-id='kn_sparse_entry_count'>
      <parameter type-id='815e766c'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='kn_sparse_from_coo' mangled-name='kn_sparse_from_coo' visibility='default' binding='global' elf-symbol-id='kn_sparse_from_coo'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='fcf75187'/>
      <return type-id='fe82b481'/>
    </function-decl>
    <function-decl name='kn_sparse_from_csr' mangled-name='kn_sparse_from_csr' visibility='default' binding='global' elf-symbol-id='kn_sparse_from_csr'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='fcf75187'/>
      <return type-id='fe82b481'/>
    </function-decl>
    <function-decl name='kn_sparse_from_csc' mangled-name='kn_sparse_from_csc' visibility='default' binding='global' elf-symbol-id='kn_sparse_from_csc'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='fcf75187'/>
      <return type-id='fe82b481'/>
    </function-decl>
    <function-decl name='kn_sparse_from_dense' mangled-name='kn_sparse_from_dense' visibility='default' binding='global' elf-symbol-id='kn_sparse_from_dense'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='fe82b481'/>
    </function-decl>
    <function-decl name='kn_sparse_with_values' mangled-name='kn_sparse_with_values' visibility='default' binding='global' elf-symbol-id='kn_sparse_with_values'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='fe82b481'/>
    </function-decl>
    <function-decl name='kn_sparse_to_device' mangled-name='kn_sparse_to_device' visibility='default' binding='global' elf-symbol-id='kn_sparse_to_device'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <parameter type-id='ff6347d7'/>
      <return type-id='fe82b481'/>
    </function-decl>
    <function-decl name='kn_sparse_transpose' mangled-name='kn_sparse_transpose' visibility='default' binding='global' elf-symbol-id='kn_sparse_transpose'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <return type-id='fe82b481'/>
    </function-decl>
    <function-decl name='kn_sparse_values' mangled-name='kn_sparse_values' visibility='default' binding='global' elf-symbol-id='kn_sparse_values'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sparse_row_indices' mangled-name='kn_sparse_row_indices' visibility='default' binding='global' elf-symbol-id='kn_sparse_row_indices'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sparse_column_indices' mangled-name='kn_sparse_column_indices' visibility='default' binding='global' elf-symbol-id='kn_sparse_column_indices'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sparse_row_starts' mangled-name='kn_sparse_row_starts' visibility='default' binding='global' elf-symbol-id='kn_sparse_row_starts'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sparse_to_dense' mangled-name='kn_sparse_to_dense' visibility='default' binding='global' elf-symbol-id='kn_sparse_to_dense'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sparse_diagonal' mangled-name='kn_sparse_diagonal' visibility='default' binding='global' elf-symbol-id='kn_sparse_diagonal'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sparse_reduce_rows' mangled-name='kn_sparse_reduce_rows' visibility='default' binding='global' elf-symbol-id='kn_sparse_reduce_rows'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <parameter type-id='5643e84c'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sparse_algorithm_name' mangled-name='kn_sparse_algorithm_name' visibility='default' binding='global' elf-symbol-id='kn_sparse_algorithm_name'>
      <parameter type-id='f1815c10'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_spmm' mangled-name='kn_spmm' visibility='default' binding='global' elf-symbol-id='kn_spmm'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='696d67d8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_spmv' mangled-name='kn_spmv' visibility='default' binding='global' elf-symbol-id='kn_spmv'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='696d67d8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sddmm' mangled-name='kn_sddmm' visibility='default' binding='global' elf-symbol-id='kn_sddmm'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='12eb7226'/>
      <return type-id='fe82b481'/>
    </function-decl>
    <function-decl name='kn_spgemm' mangled-name='kn_spgemm' visibility='default' binding='global' elf-symbol-id='kn_spgemm'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <parameter type-id='fe82b481'/>
      <return type-id='fe82b481'/>
    </function-decl>
    <function-decl name='kn_sparse_solve_triangular' mangled-name='kn_sparse_solve_triangular' visibility='default' binding='global' elf-symbol-id='kn_sparse_solve_triangular'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c612fcab'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sparse_softmax' mangled-name='kn_sparse_softmax' visibility='default' binding='global' elf-symbol-id='kn_sparse_softmax'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <return type-id='fe82b481'/>
    </function-decl>
    <function-decl name='kn_sparse_attention' mangled-name='kn_sparse_attention' visibility='default' binding='global' elf-symbol-id='kn_sparse_attention'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='a755eb94'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sparse_attention_backward' mangled-name='kn_sparse_attention_backward' visibility='default' binding='global' elf-symbol-id='kn_sparse_attention_backward'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='fe82b481'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='a755eb94'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_communicator_new' mangled-name='kn_communicator_new' visibility='default' binding='global' elf-symbol-id='kn_communicator_new'>
      <parameter type-id='e475ab95'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='60f6e5dd'/>
      <parameter type-id='80d463a2'/>
      <parameter type-id='663d415e'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_communicator_free' mangled-name='kn_communicator_free' visibility='default' binding='global' elf-symbol-id='kn_communicator_free'>
      <parameter type-id='77bb8bc0'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_communicator_rank' mangled-name='kn_communicator_rank' visibility='default' binding='global' elf-symbol-id='kn_communicator_rank'>
      <parameter type-id='c0047049'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='kn_communicator_size' mangled-name='kn_communicator_size' visibility='default' binding='global' elf-symbol-id='kn_communicator_size'>
      <parameter type-id='c0047049'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='kn_communicator_device' mangled-name='kn_communicator_device' visibility='default' binding='global' elf-symbol-id='kn_communicator_device'>
      <parameter type-id='c0047049'/>
      <return type-id='ff6347d7'/>
    </function-decl>
    <function-decl name='kn_communicator_has_nccl' mangled-name='kn_communicator_has_nccl' visibility='default' binding='global' elf-symbol-id='kn_communicator_has_nccl'>
      <parameter type-id='c0047049'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='kn_all_reduce' mangled-name='kn_all_reduce' visibility='default' binding='global' elf-symbol-id='kn_all_reduce'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='77bb8bc0'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='be5df670'/>
      <parameter type-id='b4beba86'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_reduce_to_root' mangled-name='kn_reduce_to_root' visibility='default' binding='global' elf-symbol-id='kn_reduce_to_root'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='77bb8bc0'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='be5df670'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='b4beba86'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_reduce_scatter' mangled-name='kn_reduce_scatter' visibility='default' binding='global' elf-symbol-id='kn_reduce_scatter'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='77bb8bc0'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='be5df670'/>
      <parameter type-id='b4beba86'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_broadcast_from_root' mangled-name='kn_broadcast_from_root' visibility='default' binding='global' elf-symbol-id='kn_broadcast_from_root'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='77bb8bc0'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='b4beba86'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_all_gather' mangled-name='kn_all_gather' visibility='default' binding='global' elf-symbol-id='kn_all_gather'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='77bb8bc0'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='b4beba86'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_all_to_all' mangled-name='kn_all_to_all' visibility='default' binding='global' elf-symbol-id='kn_all_to_all'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='77bb8bc0'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='b4beba86'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_send' mangled-name='kn_send' visibility='default' binding='global' elf-symbol-id='kn_send'>
      <parameter type-id='77bb8bc0'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='80ae8708'/>
    </function-decl>
    <function-decl name='kn_receive' mangled-name='kn_receive' visibility='default' binding='global' elf-symbol-id='kn_receive'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='77bb8bc0'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='b4beba86'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_share' mangled-name='kn_share' visibility='default' binding='global' elf-symbol-id='kn_share'>
      <parameter type-id='c0047049'/>
      <parameter type-id='9da381c4'/>
      <return type-id='6a1a0af7'/>
    </function-decl>
    <function-decl name='kn_share_rows' mangled-name='kn_share_rows' visibility='default' binding='global' elf-symbol-id='kn_share_rows'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='c0047049'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_share_random' mangled-name='kn_share_random' visibility='default' binding='global' elf-symbol-id='kn_share_random'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='c0047049'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='5127c1fe'/>
      <parameter type-id='144dc601'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_share_npy' mangled-name='kn_share_npy' visibility='default' binding='global' elf-symbol-id='kn_share_npy'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='c0047049'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='f4e5d014'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_share_sparse' mangled-name='kn_share_sparse' visibility='default' binding='global' elf-symbol-id='kn_share_sparse'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='c0047049'/>
      <parameter type-id='fe82b481'/>
      <parameter type-id='f4e5d014'/>
      <return type-id='fe82b481'/>
    </function-decl>
    <function-decl name='kn_abs' mangled-name='kn_abs' visibility='default' binding='global' elf-symbol-id='kn_abs'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_acos' mangled-name='kn_acos' visibility='default' binding='global' elf-symbol-id='kn_acos'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_acosh' mangled-name='kn_acosh' visibility='default' binding='global' elf-symbol-id='kn_acosh'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_add' mangled-name='kn_add' visibility='default' binding='global' elf-symbol-id='kn_add'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_asin' mangled-name='kn_asin' visibility='default' binding='global' elf-symbol-id='kn_asin'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_asinh' mangled-name='kn_asinh' visibility='default' binding='global' elf-symbol-id='kn_asinh'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_atan' mangled-name='kn_atan' visibility='default' binding='global' elf-symbol-id='kn_atan'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_atan2' mangled-name='kn_atan2' visibility='default' binding='global' elf-symbol-id='kn_atan2'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_atanh' mangled-name='kn_atanh' visibility='default' binding='global' elf-symbol-id='kn_atanh'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_bitwise_and' mangled-name='kn_bitwise_and' visibility='default' binding='global' elf-symbol-id='kn_bitwise_and'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_bitwise_invert' mangled-name='kn_bitwise_invert' visibility='default' binding='global' elf-symbol-id='kn_bitwise_invert'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_bitwise_left_shift' mangled-name='kn_bitwise_left_shift' visibility='default' binding='global' elf-symbol-id='kn_bitwise_left_shift'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_bitwise_or' mangled-name='kn_bitwise_or' visibility='default' binding='global' elf-symbol-id='kn_bitwise_or'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_bitwise_right_shift' mangled-name='kn_bitwise_right_shift' visibility='default' binding='global' elf-symbol-id='kn_bitwise_right_shift'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_bitwise_xor' mangled-name='kn_bitwise_xor' visibility='default' binding='global' elf-symbol-id='kn_bitwise_xor'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_ceil' mangled-name='kn_ceil' visibility='default' binding='global' elf-symbol-id='kn_ceil'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_conj' mangled-name='kn_conj' visibility='default' binding='global' elf-symbol-id='kn_conj'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_copysign' mangled-name='kn_copysign' visibility='default' binding='global' elf-symbol-id='kn_copysign'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_cos' mangled-name='kn_cos' visibility='default' binding='global' elf-symbol-id='kn_cos'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_cosh' mangled-name='kn_cosh' visibility='default' binding='global' elf-symbol-id='kn_cosh'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_digamma' mangled-name='kn_digamma' visibility='default' binding='global' elf-symbol-id='kn_digamma'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_divide' mangled-name='kn_divide' visibility='default' binding='global' elf-symbol-id='kn_divide'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_equal' mangled-name='kn_equal' visibility='default' binding='global' elf-symbol-id='kn_equal'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_erf' mangled-name='kn_erf' visibility='default' binding='global' elf-symbol-id='kn_erf'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_erfc' mangled-name='kn_erfc' visibility='default' binding='global' elf-symbol-id='kn_erfc'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_erfinv' mangled-name='kn_erfinv' visibility='default' binding='global' elf-symbol-id='kn_erfinv'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_exp' mangled-name='kn_exp' visibility='default' binding='global' elf-symbol-id='kn_exp'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_expit' mangled-name='kn_expit' visibility='default' binding='global' elf-symbol-id='kn_expit'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_expm1' mangled-name='kn_expm1' visibility='default' binding='global' elf-symbol-id='kn_expm1'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_floor' mangled-name='kn_floor' visibility='default' binding='global' elf-symbol-id='kn_floor'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_floor_divide' mangled-name='kn_floor_divide' visibility='default' binding='global' elf-symbol-id='kn_floor_divide'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_greater' mangled-name='kn_greater' visibility='default' binding='global' elf-symbol-id='kn_greater'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_greater_equal' mangled-name='kn_greater_equal' visibility='default' binding='global' elf-symbol-id='kn_greater_equal'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_hypot' mangled-name='kn_hypot' visibility='default' binding='global' elf-symbol-id='kn_hypot'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_i0' mangled-name='kn_i0' visibility='default' binding='global' elf-symbol-id='kn_i0'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_imag' mangled-name='kn_imag' visibility='default' binding='global' elf-symbol-id='kn_imag'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_isfinite' mangled-name='kn_isfinite' visibility='default' binding='global' elf-symbol-id='kn_isfinite'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_isinf' mangled-name='kn_isinf' visibility='default' binding='global' elf-symbol-id='kn_isinf'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_isnan' mangled-name='kn_isnan' visibility='default' binding='global' elf-symbol-id='kn_isnan'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_j0' mangled-name='kn_j0' visibility='default' binding='global' elf-symbol-id='kn_j0'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_less' mangled-name='kn_less' visibility='default' binding='global' elf-symbol-id='kn_less'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_less_equal' mangled-name='kn_less_equal' visibility='default' binding='global' elf-symbol-id='kn_less_equal'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_lgamma' mangled-name='kn_lgamma' visibility='default' binding='global' elf-symbol-id='kn_lgamma'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_log' mangled-name='kn_log' visibility='default' binding='global' elf-symbol-id='kn_log'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_log10' mangled-name='kn_log10' visibility='default' binding='global' elf-symbol-id='kn_log10'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_log1p' mangled-name='kn_log1p' visibility='default' binding='global' elf-symbol-id='kn_log1p'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_log2' mangled-name='kn_log2' visibility='default' binding='global' elf-symbol-id='kn_log2'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_logaddexp' mangled-name='kn_logaddexp' visibility='default' binding='global' elf-symbol-id='kn_logaddexp'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_logical_and' mangled-name='kn_logical_and' visibility='default' binding='global' elf-symbol-id='kn_logical_and'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_logical_not' mangled-name='kn_logical_not' visibility='default' binding='global' elf-symbol-id='kn_logical_not'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_logical_or' mangled-name='kn_logical_or' visibility='default' binding='global' elf-symbol-id='kn_logical_or'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_logical_xor' mangled-name='kn_logical_xor' visibility='default' binding='global' elf-symbol-id='kn_logical_xor'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_maximum' mangled-name='kn_maximum' visibility='default' binding='global' elf-symbol-id='kn_maximum'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_minimum' mangled-name='kn_minimum' visibility='default' binding='global' elf-symbol-id='kn_minimum'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_multiply' mangled-name='kn_multiply' visibility='default' binding='global' elf-symbol-id='kn_multiply'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_ndtr' mangled-name='kn_ndtr' visibility='default' binding='global' elf-symbol-id='kn_ndtr'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_ndtri' mangled-name='kn_ndtri' visibility='default' binding='global' elf-symbol-id='kn_ndtri'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_negative' mangled-name='kn_negative' visibility='default' binding='global' elf-symbol-id='kn_negative'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_nextafter' mangled-name='kn_nextafter' visibility='default' binding='global' elf-symbol-id='kn_nextafter'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_not_equal' mangled-name='kn_not_equal' visibility='default' binding='global' elf-symbol-id='kn_not_equal'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_positive' mangled-name='kn_positive' visibility='default' binding='global' elf-symbol-id='kn_positive'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_pow' mangled-name='kn_pow' visibility='default' binding='global' elf-symbol-id='kn_pow'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_real' mangled-name='kn_real' visibility='default' binding='global' elf-symbol-id='kn_real'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_reciprocal' mangled-name='kn_reciprocal' visibility='default' binding='global' elf-symbol-id='kn_reciprocal'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_remainder' mangled-name='kn_remainder' visibility='default' binding='global' elf-symbol-id='kn_remainder'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_round' mangled-name='kn_round' visibility='default' binding='global' elf-symbol-id='kn_round'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sign' mangled-name='kn_sign' visibility='default' binding='global' elf-symbol-id='kn_sign'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_signbit' mangled-name='kn_signbit' visibility='default' binding='global' elf-symbol-id='kn_signbit'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sin' mangled-name='kn_sin' visibility='default' binding='global' elf-symbol-id='kn_sin'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sinh' mangled-name='kn_sinh' visibility='default' binding='global' elf-symbol-id='kn_sinh'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sqrt' mangled-name='kn_sqrt' visibility='default' binding='global' elf-symbol-id='kn_sqrt'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_square' mangled-name='kn_square' visibility='default' binding='global' elf-symbol-id='kn_square'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_subtract' mangled-name='kn_subtract' visibility='default' binding='global' elf-symbol-id='kn_subtract'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_tan' mangled-name='kn_tan' visibility='default' binding='global' elf-symbol-id='kn_tan'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_tanh' mangled-name='kn_tanh' visibility='default' binding='global' elf-symbol-id='kn_tanh'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_trunc' mangled-name='kn_trunc' visibility='default' binding='global' elf-symbol-id='kn_trunc'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_where' mangled-name='kn_where' visibility='default' binding='global' elf-symbol-id='kn_where'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_elementwise_name' mangled-name='kn_elementwise_name' visibility='default' binding='global' elf-symbol-id='kn_elementwise_name'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='7292109c'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_elementwise' mangled-name='kn_elementwise' visibility='default' binding='global' elf-symbol-id='kn_elementwise'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_round_decimals' mangled-name='kn_round_decimals' visibility='default' binding='global' elf-symbol-id='kn_round_decimals'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_clip' mangled-name='kn_clip' visibility='default' binding='global' elf-symbol-id='kn_clip'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_astype' mangled-name='kn_astype' visibility='default' binding='global' elf-symbol-id='kn_astype'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='3798fb8a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_bitcast' mangled-name='kn_bitcast' visibility='default' binding='global' elf-symbol-id='kn_bitcast'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='3798fb8a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_eval' mangled-name='kn_eval' visibility='default' binding='global' elf-symbol-id='kn_eval'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_eval_async' mangled-name='kn_eval_async' visibility='default' binding='global' elf-symbol-id='kn_eval_async'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <return type-id='80ae8708'/>
    </function-decl>
    <function-decl name='kn_future_ready' mangled-name='kn_future_ready' visibility='default' binding='global' elf-symbol-id='kn_future_ready'>
      <parameter type-id='80ae8708'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='kn_future_wait' mangled-name='kn_future_wait' visibility='default' binding='global' elf-symbol-id='kn_future_wait'>
      <parameter type-id='80ae8708'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_future_wait_for' mangled-name='kn_future_wait_for' visibility='default' binding='global' elf-symbol-id='kn_future_wait_for'>
      <parameter type-id='80ae8708'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_future_message' mangled-name='kn_future_message' visibility='default' binding='global' elf-symbol-id='kn_future_message'>
      <parameter type-id='80ae8708'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_future_then' mangled-name='kn_future_then' visibility='default' binding='global' elf-symbol-id='kn_future_then'>
      <parameter type-id='80ae8708'/>
      <parameter type-id='c88285d0'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_future_open_fd' mangled-name='kn_future_open_fd' visibility='default' binding='global' elf-symbol-id='kn_future_open_fd'>
      <parameter type-id='80ae8708'/>
      <parameter type-id='7292109c'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_future_release' mangled-name='kn_future_release' visibility='default' binding='global' elf-symbol-id='kn_future_release'>
      <parameter type-id='80ae8708'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_to_host' mangled-name='kn_to_host' visibility='default' binding='global' elf-symbol-id='kn_to_host'>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_item_f64' mangled-name='kn_item_f64' visibility='default' binding='global' elf-symbol-id='kn_item_f64'>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='7408d286'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_item_i64' mangled-name='kn_item_i64' visibility='default' binding='global' elf-symbol-id='kn_item_i64'>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_explain' mangled-name='kn_explain' visibility='default' binding='global' elf-symbol-id='kn_explain'>
      <parameter type-id='26a90f95'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='12c484a2'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_fft' mangled-name='kn_fft' visibility='default' binding='global' elf-symbol-id='kn_fft'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='6a32c80f'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_ifft' mangled-name='kn_ifft' visibility='default' binding='global' elf-symbol-id='kn_ifft'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='6a32c80f'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_rfft' mangled-name='kn_rfft' visibility='default' binding='global' elf-symbol-id='kn_rfft'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='6a32c80f'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_irfft' mangled-name='kn_irfft' visibility='default' binding='global' elf-symbol-id='kn_irfft'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='6a32c80f'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_hfft' mangled-name='kn_hfft' visibility='default' binding='global' elf-symbol-id='kn_hfft'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='6a32c80f'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_ihfft' mangled-name='kn_ihfft' visibility='default' binding='global' elf-symbol-id='kn_ihfft'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='6a32c80f'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_fftn' mangled-name='kn_fftn' visibility='default' binding='global' elf-symbol-id='kn_fftn'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='ee7209bd'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_ifftn' mangled-name='kn_ifftn' visibility='default' binding='global' elf-symbol-id='kn_ifftn'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='ee7209bd'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_rfftn' mangled-name='kn_rfftn' visibility='default' binding='global' elf-symbol-id='kn_rfftn'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='ee7209bd'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_irfftn' mangled-name='kn_irfftn' visibility='default' binding='global' elf-symbol-id='kn_irfftn'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='ee7209bd'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_fftfreq' mangled-name='kn_fftfreq' visibility='default' binding='global' elf-symbol-id='kn_fftfreq'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_rfftfreq' mangled-name='kn_rfftfreq' visibility='default' binding='global' elf-symbol-id='kn_rfftfreq'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_fftshift' mangled-name='kn_fftshift' visibility='default' binding='global' elf-symbol-id='kn_fftshift'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_ifftshift' mangled-name='kn_ifftshift' visibility='default' binding='global' elf-symbol-id='kn_ifftshift'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_formula' mangled-name='kn_formula' visibility='default' binding='global' elf-symbol-id='kn_formula'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='13956559'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='1cbd1a31'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_formula_listed' mangled-name='kn_formula_listed' visibility='default' binding='global' elf-symbol-id='kn_formula_listed'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='1cbd1a31'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_formula_results' mangled-name='kn_formula_results' visibility='default' binding='global' elf-symbol-id='kn_formula_results'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='13956559'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='1cbd1a31'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='45d0f74b'/>
      <parameter type-id='7292109c'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_formula_grad' mangled-name='kn_formula_grad' visibility='default' binding='global' elf-symbol-id='kn_formula_grad'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='13956559'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='1cbd1a31'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_formula_grad_listed' mangled-name='kn_formula_grad_listed' visibility='default' binding='global' elf-symbol-id='kn_formula_grad_listed'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='1cbd1a31'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_formula_step' mangled-name='kn_formula_step' visibility='default' binding='global' elf-symbol-id='kn_formula_step'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='144dc601'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_formula_condition' mangled-name='kn_formula_condition' visibility='default' binding='global' elf-symbol-id='kn_formula_condition'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='144dc601'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_take' mangled-name='kn_take' visibility='default' binding='global' elf-symbol-id='kn_take'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_take_along_axis' mangled-name='kn_take_along_axis' visibility='default' binding='global' elf-symbol-id='kn_take_along_axis'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_scatter' mangled-name='kn_scatter' visibility='default' binding='global' elf-symbol-id='kn_scatter'>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='3750ff8a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='dc6cefc3'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_record' mangled-name='kn_record' visibility='default' binding='global' elf-symbol-id='kn_record'>
      <parameter type-id='8528599b'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='7e104fec'/>
      <parameter type-id='34e8936c'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_replay' mangled-name='kn_replay' visibility='default' binding='global' elf-symbol-id='kn_replay'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='01c9f24e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='144dc601'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='b1a6a3c6'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_recording_writes' mangled-name='kn_recording_writes' visibility='default' binding='global' elf-symbol-id='kn_recording_writes'>
      <parameter type-id='8432ae39'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='kn_recording_free' mangled-name='kn_recording_free' visibility='default' binding='global' elf-symbol-id='kn_recording_free'>
      <parameter type-id='01c9f24e'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_grad' mangled-name='kn_grad' visibility='default' binding='global' elf-symbol-id='kn_grad'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='8528599b'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='fc231fc7'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_value_and_grad' mangled-name='kn_value_and_grad' visibility='default' binding='global' elf-symbol-id='kn_value_and_grad'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='8528599b'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='fc231fc7'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_jvp' mangled-name='kn_jvp' visibility='default' binding='global' elf-symbol-id='kn_jvp'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='8528599b'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='fc231fc7'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_vjp' mangled-name='kn_vjp' visibility='default' binding='global' elf-symbol-id='kn_vjp'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='8528599b'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='fc231fc7'/>
      <parameter type-id='db9f1e29'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_pull_back' mangled-name='kn_pull_back' visibility='default' binding='global' elf-symbol-id='kn_pull_back'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='c024831c'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='b1a6a3c6'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_pullback_free' mangled-name='kn_pullback_free' visibility='default' binding='global' elf-symbol-id='kn_pullback_free'>
      <parameter type-id='1b5626f9'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_jacobian' mangled-name='kn_jacobian' visibility='default' binding='global' elf-symbol-id='kn_jacobian'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='8528599b'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='fc231fc7'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_hessian' mangled-name='kn_hessian' visibility='default' binding='global' elf-symbol-id='kn_hessian'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='8528599b'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='fc231fc7'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_vmap' mangled-name='kn_vmap' visibility='default' binding='global' elf-symbol-id='kn_vmap'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='8528599b'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='fc231fc7'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_checkpoint' mangled-name='kn_checkpoint' visibility='default' binding='global' elf-symbol-id='kn_checkpoint'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='8528599b'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='fc231fc7'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_custom_vjp' mangled-name='kn_custom_vjp' visibility='default' binding='global' elf-symbol-id='kn_custom_vjp'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='8528599b'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='fc231fc7'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_stop_gradient' mangled-name='kn_stop_gradient' visibility='default' binding='global' elf-symbol-id='kn_stop_gradient'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_array_is_traced' mangled-name='kn_array_is_traced' visibility='default' binding='global' elf-symbol-id='kn_array_is_traced'>
      <parameter type-id='48fa07e3'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='kn_array_is_differentiated' mangled-name='kn_array_is_differentiated' visibility='default' binding='global' elf-symbol-id='kn_array_is_differentiated'>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='kn_derivative_depth' mangled-name='kn_derivative_depth' visibility='default' binding='global' elf-symbol-id='kn_derivative_depth'>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='kn_bincount' mangled-name='kn_bincount' visibility='default' binding='global' elf-symbol-id='kn_bincount'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='dc657197'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_histogram' mangled-name='kn_histogram' visibility='default' binding='global' elf-symbol-id='kn_histogram'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c05e9445'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_histogramdd' mangled-name='kn_histogramdd' visibility='default' binding='global' elf-symbol-id='kn_histogramdd'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='f8b87a0d'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_load_npy' mangled-name='kn_load_npy' visibility='default' binding='global' elf-symbol-id='kn_load_npy'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='80f4b756'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_save_npy' mangled-name='kn_save_npy' visibility='default' binding='global' elf-symbol-id='kn_save_npy'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_npz_available' mangled-name='kn_npz_available' visibility='default' binding='global' elf-symbol-id='kn_npz_available'>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_npz_open' mangled-name='kn_npz_open' visibility='default' binding='global' elf-symbol-id='kn_npz_open'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='a6c1a1cf'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_npz_count' mangled-name='kn_npz_count' visibility='default' binding='global' elf-symbol-id='kn_npz_count'>
      <parameter type-id='5c3a56d0'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='kn_npz_name' mangled-name='kn_npz_name' visibility='default' binding='global' elf-symbol-id='kn_npz_name'>
      <parameter type-id='5c3a56d0'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_npz_load' mangled-name='kn_npz_load' visibility='default' binding='global' elf-symbol-id='kn_npz_load'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='db5bf47f'/>
      <parameter type-id='80f4b756'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_npz_close' mangled-name='kn_npz_close' visibility='default' binding='global' elf-symbol-id='kn_npz_close'>
      <parameter type-id='db5bf47f'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_save_npz' mangled-name='kn_save_npz' visibility='default' binding='global' elf-symbol-id='kn_save_npz'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='13956559'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='b53aaa39'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_device_open_isolated' mangled-name='kn_device_open_isolated' visibility='default' binding='global' elf-symbol-id='kn_device_open_isolated'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='520bcc3f'/>
      <parameter type-id='064a5347'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_device_generation' mangled-name='kn_device_generation' visibility='default' binding='global' elf-symbol-id='kn_device_generation'>
      <parameter type-id='ff6347d7'/>
      <return type-id='9c313c2d'/>
    </function-decl>
    <function-decl name='kn_device_worker_pid' mangled-name='kn_device_worker_pid' visibility='default' binding='global' elf-symbol-id='kn_device_worker_pid'>
      <parameter type-id='ff6347d7'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='kn_library_name' mangled-name='kn_library_name' visibility='default' binding='global' elf-symbol-id='kn_library_name'>
      <parameter type-id='95e97e5e'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='kn_library_describe' mangled-name='kn_library_describe' visibility='default' binding='global' elf-symbol-id='kn_library_describe'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='a0abfcf9'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_loop' mangled-name='kn_loop' visibility='default' binding='global' elf-symbol-id='kn_loop'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='8528599b'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='3d4af12d'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_loop_while' mangled-name='kn_loop_while' visibility='default' binding='global' elf-symbol-id='kn_loop_while'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='8528599b'/>
      <parameter type-id='8528599b'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='3d4af12d'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_scan' mangled-name='kn_scan' visibility='default' binding='global' elf-symbol-id='kn_scan'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='8528599b'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='3d4af12d'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_is_on_stand_ins' mangled-name='kn_is_on_stand_ins' visibility='default' binding='global' elf-symbol-id='kn_is_on_stand_ins'>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='kn_set_interrupt_check' mangled-name='kn_set_interrupt_check' visibility='default' binding='global' elf-symbol-id='kn_set_interrupt_check'>
      <parameter type-id='32246342'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_matmul' mangled-name='kn_matmul' visibility='default' binding='global' elf-symbol-id='kn_matmul'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='bc2f450f'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_matmul_as' mangled-name='kn_matmul_as' visibility='default' binding='global' elf-symbol-id='kn_matmul_as'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='bc2f450f'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_tensordot' mangled-name='kn_tensordot' visibility='default' binding='global' elf-symbol-id='kn_tensordot'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='bc2f450f'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_vecdot' mangled-name='kn_vecdot' visibility='default' binding='global' elf-symbol-id='kn_vecdot'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_einsum' mangled-name='kn_einsum' visibility='default' binding='global' elf-symbol-id='kn_einsum'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='bc2f450f'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_diagonal_matrix' mangled-name='kn_diagonal_matrix' visibility='default' binding='global' elf-symbol-id='kn_diagonal_matrix'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_kron' mangled-name='kn_kron' visibility='default' binding='global' elf-symbol-id='kn_kron'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_attention' mangled-name='kn_attention' visibility='default' binding='global' elf-symbol-id='kn_attention'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='acd82efd'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_conv' mangled-name='kn_conv' visibility='default' binding='global' elf-symbol-id='kn_conv'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='3c4722b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_conv_transpose' mangled-name='kn_conv_transpose' visibility='default' binding='global' elf-symbol-id='kn_conv_transpose'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='3c4722b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_max_pool' mangled-name='kn_max_pool' visibility='default' binding='global' elf-symbol-id='kn_max_pool'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='0cacc8dd'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_avg_pool' mangled-name='kn_avg_pool' visibility='default' binding='global' elf-symbol-id='kn_avg_pool'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='0cacc8dd'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_resize' mangled-name='kn_resize' visibility='default' binding='global' elf-symbol-id='kn_resize'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='ee1bda17'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_layer_norm' mangled-name='kn_layer_norm' visibility='default' binding='global' elf-symbol-id='kn_layer_norm'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='ef2c8fe9'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_rms_norm' mangled-name='kn_rms_norm' visibility='default' binding='global' elf-symbol-id='kn_rms_norm'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='ef2c8fe9'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_gelu' mangled-name='kn_gelu' visibility='default' binding='global' elf-symbol-id='kn_gelu'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c894953d'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_silu' mangled-name='kn_silu' visibility='default' binding='global' elf-symbol-id='kn_silu'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_rope' mangled-name='kn_rope' visibility='default' binding='global' elf-symbol-id='kn_rope'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='324a4f07'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_cross_entropy' mangled-name='kn_cross_entropy' visibility='default' binding='global' elf-symbol-id='kn_cross_entropy'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='496f4741'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_try_get' mangled-name='kn_try_get' visibility='default' binding='global' elf-symbol-id='kn_try_get'>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='0bb4a89a'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='kn_try_set' mangled-name='kn_try_set' visibility='default' binding='global' elf-symbol-id='kn_try_set'>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='598c2bb7'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='kn_try_elementwise' mangled-name='kn_try_elementwise' visibility='default' binding='global' elf-symbol-id='kn_try_elementwise'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='598c2bb7'/>
      <parameter type-id='0bb4a89a'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='kn_from_number' mangled-name='kn_from_number' visibility='default' binding='global' elf-symbol-id='kn_from_number'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='598c2bb7'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_polyval' mangled-name='kn_polyval' visibility='default' binding='global' elf-symbol-id='kn_polyval'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_polyfit' mangled-name='kn_polyfit' visibility='default' binding='global' elf-symbol-id='kn_polyfit'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='dc7a1290'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_print' mangled-name='kn_print' visibility='default' binding='global' elf-symbol-id='kn_print'>
      <parameter type-id='822cd80b'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='2a663886'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_format' mangled-name='kn_format' visibility='default' binding='global' elf-symbol-id='kn_format'>
      <parameter type-id='26a90f95'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='2a663886'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_queue_new' mangled-name='kn_queue_new' visibility='default' binding='global' elf-symbol-id='kn_queue_new'>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='f42dbb80'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_queue_adopt' mangled-name='kn_queue_adopt' visibility='default' binding='global' elf-symbol-id='kn_queue_adopt'>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='f42dbb80'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_queue_use' mangled-name='kn_queue_use' visibility='default' binding='global' elf-symbol-id='kn_queue_use'>
      <parameter type-id='bf7e86aa'/>
      <return type-id='bf7e86aa'/>
    </function-decl>
    <function-decl name='kn_queue_future' mangled-name='kn_queue_future' visibility='default' binding='global' elf-symbol-id='kn_queue_future'>
      <parameter type-id='bf7e86aa'/>
      <return type-id='80ae8708'/>
    </function-decl>
    <function-decl name='kn_queue_free' mangled-name='kn_queue_free' visibility='default' binding='global' elf-symbol-id='kn_queue_free'>
      <parameter type-id='bf7e86aa'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_host_allocate' mangled-name='kn_host_allocate' visibility='default' binding='global' elf-symbol-id='kn_host_allocate'>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='63e171df'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_host_free' mangled-name='kn_host_free' visibility='default' binding='global' elf-symbol-id='kn_host_free'>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_from_host_async' mangled-name='kn_from_host_async' visibility='default' binding='global' elf-symbol-id='kn_from_host_async'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='3798fb8a'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b4beba86'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_to_host_async' mangled-name='kn_to_host_async' visibility='default' binding='global' elf-symbol-id='kn_to_host_async'>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='80ae8708'/>
    </function-decl>
    <function-decl name='kn_convolve' mangled-name='kn_convolve' visibility='default' binding='global' elf-symbol-id='kn_convolve'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='0d5868a5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_correlate' mangled-name='kn_correlate' visibility='default' binding='global' elf-symbol-id='kn_correlate'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='0d5868a5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_interp' mangled-name='kn_interp' visibility='default' binding='global' elf-symbol-id='kn_interp'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='98bfb725'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_gradient' mangled-name='kn_gradient' visibility='default' binding='global' elf-symbol-id='kn_gradient'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_trapezoid' mangled-name='kn_trapezoid' visibility='default' binding='global' elf-symbol-id='kn_trapezoid'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_cumulative_sum' mangled-name='kn_cumulative_sum' visibility='default' binding='global' elf-symbol-id='kn_cumulative_sum'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='3b6d0f8c'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_cumulative_prod' mangled-name='kn_cumulative_prod' visibility='default' binding='global' elf-symbol-id='kn_cumulative_prod'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='3b6d0f8c'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_diff' mangled-name='kn_diff' visibility='default' binding='global' elf-symbol-id='kn_diff'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_cumulative_max' mangled-name='kn_cumulative_max' visibility='default' binding='global' elf-symbol-id='kn_cumulative_max'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_cumulative_min' mangled-name='kn_cumulative_min' visibility='default' binding='global' elf-symbol-id='kn_cumulative_min'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_nonzero' mangled-name='kn_nonzero' visibility='default' binding='global' elf-symbol-id='kn_nonzero'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_searchsorted' mangled-name='kn_searchsorted' visibility='default' binding='global' elf-symbol-id='kn_searchsorted'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='ff5bf800'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_isin' mangled-name='kn_isin' visibility='default' binding='global' elf-symbol-id='kn_isin'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_digitize' mangled-name='kn_digitize' visibility='default' binding='global' elf-symbol-id='kn_digitize'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c894953d'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sort' mangled-name='kn_sort' visibility='default' binding='global' elf-symbol-id='kn_sort'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='1cedaf13'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_argsort' mangled-name='kn_argsort' visibility='default' binding='global' elf-symbol-id='kn_argsort'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='1cedaf13'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_lexsort' mangled-name='kn_lexsort' visibility='default' binding='global' elf-symbol-id='kn_lexsort'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_partition' mangled-name='kn_partition' visibility='default' binding='global' elf-symbol-id='kn_partition'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_argpartition' mangled-name='kn_argpartition' visibility='default' binding='global' elf-symbol-id='kn_argpartition'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_top_k' mangled-name='kn_top_k' visibility='default' binding='global' elf-symbol-id='kn_top_k'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='8c875e64'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_quantile' mangled-name='kn_quantile' visibility='default' binding='global' elf-symbol-id='kn_quantile'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_unique' mangled-name='kn_unique' visibility='default' binding='global' elf-symbol-id='kn_unique'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9753b8be'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_unique_along' mangled-name='kn_unique_along' visibility='default' binding='global' elf-symbol-id='kn_unique_along'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9753b8be'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sparse_load' mangled-name='kn_sparse_load' visibility='default' binding='global' elf-symbol-id='kn_sparse_load'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='80f4b756'/>
      <return type-id='fe82b481'/>
    </function-decl>
    <function-decl name='kn_sparse_save_mtx' mangled-name='kn_sparse_save_mtx' visibility='default' binding='global' elf-symbol-id='kn_sparse_save_mtx'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fe82b481'/>
      <parameter type-id='524334d8'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_sparse_save_npz' mangled-name='kn_sparse_save_npz' visibility='default' binding='global' elf-symbol-id='kn_sparse_save_npz'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fe82b481'/>
      <parameter type-id='b53aaa39'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_average' mangled-name='kn_average' visibility='default' binding='global' elf-symbol-id='kn_average'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_cov' mangled-name='kn_cov' visibility='default' binding='global' elf-symbol-id='kn_cov'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='725f5457'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_corrcoef' mangled-name='kn_corrcoef' visibility='default' binding='global' elf-symbol-id='kn_corrcoef'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='725f5457'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_nansum' mangled-name='kn_nansum' visibility='default' binding='global' elf-symbol-id='kn_nansum'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_nanprod' mangled-name='kn_nanprod' visibility='default' binding='global' elf-symbol-id='kn_nanprod'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_nanmin' mangled-name='kn_nanmin' visibility='default' binding='global' elf-symbol-id='kn_nanmin'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_nanmax' mangled-name='kn_nanmax' visibility='default' binding='global' elf-symbol-id='kn_nanmax'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_nanmean' mangled-name='kn_nanmean' visibility='default' binding='global' elf-symbol-id='kn_nanmean'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_nanvar' mangled-name='kn_nanvar' visibility='default' binding='global' elf-symbol-id='kn_nanvar'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_nanstd' mangled-name='kn_nanstd' visibility='default' binding='global' elf-symbol-id='kn_nanstd'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_nanargmin' mangled-name='kn_nanargmin' visibility='default' binding='global' elf-symbol-id='kn_nanargmin'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_nanargmax' mangled-name='kn_nanargmax' visibility='default' binding='global' elf-symbol-id='kn_nanargmax'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_nanquantile' mangled-name='kn_nanquantile' visibility='default' binding='global' elf-symbol-id='kn_nanquantile'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='c42c03b5'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_nancumsum' mangled-name='kn_nancumsum' visibility='default' binding='global' elf-symbol-id='kn_nancumsum'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='3b6d0f8c'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_nancumprod' mangled-name='kn_nancumprod' visibility='default' binding='global' elf-symbol-id='kn_nancumprod'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='3b6d0f8c'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_trace_start' mangled-name='kn_trace_start' visibility='default' binding='global' elf-symbol-id='kn_trace_start'>
      <parameter type-id='80f4b756'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_trace_stop' mangled-name='kn_trace_stop' visibility='default' binding='global' elf-symbol-id='kn_trace_stop'>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_reshape' mangled-name='kn_reshape' visibility='default' binding='global' elf-symbol-id='kn_reshape'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_permute_dims' mangled-name='kn_permute_dims' visibility='default' binding='global' elf-symbol-id='kn_permute_dims'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_matrix_transpose' mangled-name='kn_matrix_transpose' visibility='default' binding='global' elf-symbol-id='kn_matrix_transpose'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_moveaxis' mangled-name='kn_moveaxis' visibility='default' binding='global' elf-symbol-id='kn_moveaxis'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='505bed1a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_broadcast_to' mangled-name='kn_broadcast_to' visibility='default' binding='global' elf-symbol-id='kn_broadcast_to'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_flip' mangled-name='kn_flip' visibility='default' binding='global' elf-symbol-id='kn_flip'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_squeeze' mangled-name='kn_squeeze' visibility='default' binding='global' elf-symbol-id='kn_squeeze'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_expand_dims' mangled-name='kn_expand_dims' visibility='default' binding='global' elf-symbol-id='kn_expand_dims'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_diagonal' mangled-name='kn_diagonal' visibility='default' binding='global' elf-symbol-id='kn_diagonal'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_sliding_window_view' mangled-name='kn_sliding_window_view' visibility='default' binding='global' elf-symbol-id='kn_sliding_window_view'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='9e0dc0c8'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='505bed1a'/>
      <return type-id='9e0dc0c8'/>
    </function-decl>
    <function-decl name='kn_shared_limit' mangled-name='kn_shared_limit' visibility='default' binding='global' elf-symbol-id='kn_shared_limit'>
      <parameter type-id='ff6347d7'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='kn_kernel_new' mangled-name='kn_kernel_new' visibility='default' binding='global' elf-symbol-id='kn_kernel_new'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='004dbf40'/>
      <parameter type-id='d02a04b8'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_kernel_free' mangled-name='kn_kernel_free' visibility='default' binding='global' elf-symbol-id='kn_kernel_free'>
      <parameter type-id='2ad1bb42'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='kn_kernel_launch' mangled-name='kn_kernel_launch' visibility='default' binding='global' elf-symbol-id='kn_kernel_launch'>
      <parameter type-id='2ad1bb42'/>
      <parameter type-id='74fc71a7'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_kernel_launch_async' mangled-name='kn_kernel_launch_async' visibility='default' binding='global' elf-symbol-id='kn_kernel_launch_async'>
      <parameter type-id='2ad1bb42'/>
      <parameter type-id='74fc71a7'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='d2430823'/>
      <return type-id='80ae8708'/>
    </function-decl>
    <function-decl name='kn_definition_launch' mangled-name='kn_definition_launch' visibility='default' binding='global' elf-symbol-id='kn_definition_launch'>
      <parameter type-id='5b13b102'/>
      <parameter type-id='74fc71a7'/>
      <parameter type-id='7acd98a2'/>
      <parameter type-id='b4beba86'/>
      <return type-id='a2256614'/>
    </function-decl>
    <function-decl name='kn_grid_axes_in' mangled-name='kn_grid_axes_in' visibility='default' binding='global' elf-symbol-id='kn_grid_axes_in'>
      <parameter type-id='80f4b756'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <var-decl name='abi_tensor' type-id='7db11ec0' mangled-name='abi_tensor' visibility='default' elf-symbol-id='abi_tensor'/>
    <var-decl name='abi_mpi_order' type-id='863ef2f6' mangled-name='abi_mpi_order' visibility='default' elf-symbol-id='abi_mpi_order'/>
    <var-decl name='abi_constants' type-id='49b48d8c' mangled-name='abi_constants' visibility='default' elf-symbol-id='abi_constants'/>
    <function-type id='b9c9a5c0'>
      <return type-id='c894953d'/>
    </function-type>
    <function-type id='ff21e0f4'>
      <parameter type-id='24b7ce76'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type id='fcd3809f'>
      <parameter type-id='0129c6a7'/>
      <parameter type-id='d2430823'/>
      <parameter type-id='144dc601'/>
      <parameter type-id='b1a6a3c6'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='a2256614'/>
    </function-type>
    <function-type id='69245fbd'>
      <parameter type-id='24b7ce76'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='9da381c4'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type id='a38c8790'>
      <parameter type-id='24b7ce76'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='ce3cd48c'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type id='cd1de724'>
      <parameter type-id='24b7ce76'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='c894953d'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type id='f1511028'>
      <parameter type-id='94e7dccf'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='7ee01d71'>
      <parameter type-id='94e7dcd0'/>
      <parameter type-id='7acd98a2'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='61e8e441'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='361f7a7d'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='c3a597db'>
      <parameter type-id='24b7ce76'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='cf4bb197'>
      <parameter type-id='24b7ce76'/>
      <parameter type-id='c894953d'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='0677f0ad'>
      <parameter type-id='ff6347d7'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='6152b056'>
      <parameter type-id='af13f451'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='4cc73134'>
      <parameter type-id='80ae8708'/>
      <parameter type-id='a2256614'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type id='c5c76c9c'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
</abi-corpus>
