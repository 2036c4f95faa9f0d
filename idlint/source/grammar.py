"""What the grammars call the few kinds of node that idlint tells apart."""

from enum import Enum, auto
from functools import cache


class Syntax(Enum):
    NAME = auto()
    #: `a.b`, `a::b` and `a->b`.
    MEMBER = auto()
    #: Also a macro, `new T(x)` and `T{id: x}`.
    CALL = auto()
    #: `a[b]`, and a slice.
    INDEX = auto()
    #: A list, tuple, map or record, or the pattern that takes one apart.
    COLLECTION = auto()
    STRING = auto()
    #: `a + b`, and every other operator between two values.
    OPERATION = auto()
    #: `if`, `match` and `a ? b : c`.
    CHOICE = auto()
    #: Gives a name a value or a type: an assignment, a declaration, a parameter or a field.
    BINDING = auto()
    LOOP = auto()
    BLOCK = auto()
    FUNCTION = auto()
    CLASS = auto()
    ANNOTATION = auto()
    COMMENT = auto()
    #: Has the value of its one operand: brackets, `await`, a cast.
    WRAPPER = auto()
    #: The arguments of a call.
    ARGUMENTS = auto()
    #: An argument or an item, which may have a key.
    ITEM = auto()
    SPREAD = auto()
    #: A modifier, type arguments, or other words that say nothing about a value.
    NOISE = auto()
    OTHER = auto()


_TYPES = {
    Syntax.NAME: """identifier property_identifier private_property_identifier field_identifier
        type_identifier package_identifier simple_identifier shorthand_property_identifier
        shorthand_field_identifier shorthand_property_identifier_pattern name variable_name constant
        instance_variable this self crate self_expression this_expression relative_scope implicit_parameter
        interpolated_identifier super hash_key_symbol predefined_type identifier_dollar_escaped""",
    Syntax.MEMBER: """python:attribute member_expression selector_expression field_expression
        scoped_identifier scoped_type_identifier qualified_type field_access member_access_expression
        scope_resolution nullsafe_member_access_expression scoped_property_access_expression
        class_constant_access_expression navigation_expression method_reference callable_reference
        conditional_access_expression qualified_name namespace_name nested_type_identifier
        directly_assignable_expression user_type""",
    Syntax.CALL: """call call_expression invocation_expression function_call_expression macro_invocation
        method_invocation member_call_expression nullsafe_member_call_expression scoped_call_expression
        new_expression object_creation_expression implicit_object_creation_expression constructor_invocation
        composite_literal struct_expression constructor_expression java:array_creation_expression
        csharp:array_creation_expression implicit_array_creation_expression""",
    Syntax.INDEX: """subscript subscript_expression index_expression slice_expression array_access
        element_access_expression element_reference indexing_expression""",
    Syntax.COLLECTION: """list tuple set dictionary array object hash expression_list tuple_expression
        array_expression array_literal dictionary_literal collection_expression php:array_creation_expression
        anonymous_object_creation_expression literal_value initializer_expression array_initializer
        field_initializer_list right_assignment_list list_comprehension generator_expression pattern_list
        tuple_pattern list_pattern array_pattern object_pattern struct_pattern tuple_struct_pattern
        list_literal left_assignment_list multi_variable_declaration swift:pattern""",
    Syntax.STRING: """string template_string interpreted_string_literal raw_string_literal string_literal
        verbatim_string_literal interpolated_string_expression encapsed_string heredoc nowdoc
        heredoc_beginning line_string_literal multi_line_string_literal simple_symbol character_literal
        char_literal string_literal_single_quotes string_literal_double_quotes
        string_literal_single_quotes_multiple string_literal_double_quotes_multiple
        raw_string_literal_single_quotes_multiple raw_string_literal_double_quotes_multiple""",
    Syntax.OPERATION: """binary_operator boolean_operator binary_expression binary additive_expression
        multiplicative_expression elvis_expression nil_coalescing_expression concatenated_string
        chained_string infix_expression dart:string_literal""",
    Syntax.CHOICE: """conditional_expression ternary_expression conditional if_expression if if_modifier
        unless_modifier match_expression when_expression switch_expression case""",
    Syntax.BINDING: """assignment augmented_assignment augmented_assignment_expression assignment_expression
        assignment_statement operator_assignment named_expression variable_declarator var_spec const_spec
        short_var_declaration let_declaration let_condition const_item static_item property_declaration
        property_element const_element public_field_definition property_signature go:field_declaration
        rust:field_declaration resource required_parameter optional_parameter default_parameter
        typed_parameter typed_default_parameter parameter formal_parameter simple_parameter
        property_promotion_parameter class_parameter parameter_declaration variadic_parameter_declaration
        keyword_parameter lambda_parameter assignment_pattern object_assignment_pattern
        static_final_declaration""",
    Syntax.LOOP: """python:for_statement kotlin:for_statement swift:for_statement for_in_statement
        for_in_clause for_expression enhanced_for_statement foreach_statement range_clause""",
    Syntax.BLOCK: """block statement_block compound_statement constructor_body function_body statements
        statement_list body_statement block_body control_structure_body then else else_clause match_arm
        when_entry when switch_expression_arm match_conditional_expression switch_rule switch_case
        expression_case async_block unsafe_block computed_property getter""",
    Syntax.FUNCTION: """function_definition function_declaration function_expression function_item
        func_literal generator_function_declaration method_definition method_declaration method
        singleton_method method_elem function_signature_item constructor_declaration secondary_constructor
        init_declaration arrow_function local_function_statement anonymous_function lambda lambda_expression
        lambda_literal closure_expression do_block ruby:block""",
    Syntax.CLASS: """class_definition class_declaration abstract_class_declaration interface_declaration class
        record_declaration struct_declaration trait_declaration object_declaration type_alias_declaration
        type_spec struct_item trait_item impl_item ruby:module protocol_declaration""",
    Syntax.ANNOTATION: "decorator annotation marker_annotation attribute_list attribute_item swift:attribute",
    Syntax.COMMENT: "comment line_comment block_comment multiline_comment html_comment",
    Syntax.WRAPPER: """parenthesized_expression parenthesized_statements await await_expression try_expression
        non_null_expression as_expression satisfies_expression cast_expression type_cast_expression
        type_assertion_expression type_conversion_expression reference_expression go:unary_expression
        rust:unary_expression postfix_expression postfix_unary_expression expression_statement literal_element
        generic_function generic_type generic_name pointer_type interpolation interpolated_expression
        template_substitution arrow_expression_clause annotated_lambda navigation_suffix indexing_suffix
        member_binding_expression kotlin:variable_declaration value_argument_label mut_pattern ref_pattern
        reference_pattern expression_element collection_element swift:prefix_expression""",
    Syntax.ARGUMENTS: """arguments argument_list value_arguments call_suffix constructor_suffix
        bracketed_argument_list token_tree""",
    Syntax.ITEM: """pair keyword_argument keyed_element field_initializer shorthand_field_initializer argument
        value_argument array_element_initializer element_value_pair pair_pattern field_pattern""",
    Syntax.SPREAD: """spread_element list_splat dictionary_splat splat_argument hash_splat_argument
        rest_pattern variadic_argument variadic_unpacking base_field_initializer spread_expression
        list_splat_pattern dictionary_splat_pattern splat_parameter hash_splat_parameter spread_parameter
        variadic_parameter""",
    Syntax.NOISE: """type_arguments type_argument_list type_parameters optional_chain try_operator modifiers
        modifier visibility_modifier accessibility_modifier mutable_specifier binding_pattern_kind
        heredoc_body value_binding_pattern parameter_modifiers dimensions self_parameter keyword_separator
        positional_separator interpolation_brace static_modifier readonly_modifier line_continuation""",
}
_KINDS = {name: kind for kind, names in _TYPES.items() for name in names.split()}


@cache
def syntax_of(grammar: str, node_type: str) -> Syntax:
    """An entry `grammar:type` is for a name that means different things in different grammars."""
    return _KINDS.get(f"{grammar}:{node_type}") or _KINDS.get(node_type, Syntax.OTHER)


def types_of(*kinds: Syntax) -> list[str]:
    return [name for kind in kinds for name in _TYPES[kind].split()]
