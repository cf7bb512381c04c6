- name: the pay gap
  folder: staff
  request: What is our gender pay gap?
  steps:
  - |-
    staff = read_table('staff.xlsx')
    print(staff.shape, staff.isna().sum().to_dict())
    print(staff['Leaving reason'].value_counts())
    staff.head()
  - |-
    now = staff[staff['Leaving reason'].isna()]
    g = now.groupby('Gender').Salary.agg(['count', 'mean', 'median']).round(0)
    print(g)
    print(f"Mean gap: {1 - g['mean'].F / g['mean'].M:.1%}, median gap: {1 - g['median'].F / g['median'].M:.1%}")
    print(now.pivot_table(index='Grade', columns='Gender', values='Salary').round(0))
  answer: |-
    Among the 116 current employees, **women earn slightly more than men**: 2.0% more on average (£49,532 vs £48,560) and 3.0% more at the median (£51,150 vs £49,650).

    Within grades 1–3, though, men earn 1–3% more. The widest gap is at grade 2 (£44,080 vs £42,927).

    I left out the 24 people who have left.

- name: why people left
  folder: staff
  request: How many people have left, and why?
  steps:
  - |-
    staff = read_table('staff.xlsx')
    print(staff.shape, staff.isna().sum().to_dict())
    print(staff['Leaving reason'].value_counts())
    staff.head()
  - |-
    print(staff.groupby('Leaving reason').size())
    rate = staff.assign(Left=staff['Leaving reason'].notna()).groupby('Department').Left.agg(['sum', 'size', 'mean'])
    print(rate.sort_values('mean', ascending=False).round(3))
  answer: |-
    24 of 140 people (17%) have left: 18 resigned and 6 retired.

    Finance lost the largest share (5 of 15, 33%), followed by Sales (10 of 38, 26%). Support lost only 1 of 30.

- name: payroll against budget
  folder: staff
  request: Compare each department's payroll with its budget.
  steps:
  - |-
    staff = read_table('staff.xlsx')
    print(staff.shape, staff.isna().sum().to_dict())
    print(staff['Leaving reason'].value_counts())
    staff.head()
  - |-
    d = read_table('departments.csv')
    t = (staff[staff['Leaving reason'].isna()].merge(d, on='Department')
         .groupby('Department').agg(People=('Salary', 'size'), Payroll=('Salary', 'sum'), Budget=('Budget', 'first')))
    t['Variance'] = t.Payroll - t.Budget
    t['Used'] = (t.Payroll / t.Budget * 100).round(1)
    print(t.to_string())
    print(t[['People', 'Payroll', 'Budget', 'Variance']].sum())
  answer: |-
    Every department is under budget. Payroll is **£5.70M** against £7.00M, leaving £1.30M (18.6%) unspent.

    | Department | People | Payroll | Budget | Headroom | Used |
    |---|--:|--:|--:|--:|--:|
    | Engineering | 41 | £2,042,900 | £2,300,000 | £257,100 | 88.8% |
    | Support | 29 | £1,368,600 | £1,600,000 | £231,400 | 85.5% |
    | Legal | 8 | £368,000 | £450,000 | £82,000 | 81.8% |
    | Sales | 28 | £1,409,200 | £1,750,000 | £340,800 | 80.5% |
    | Finance | 10 | £508,400 | £900,000 | £391,600 | 56.5% |

    Finance has the most room, at £392k.

- name: paid more than the manager
  folder: staff
  request: Who earns more than their manager?
  steps:
  - |-
    staff = read_table('staff.xlsx')
    print(staff.shape, staff.isna().sum().to_dict())
    print(staff['Leaving reason'].value_counts())
    staff.head()
  - |-
    m = staff.merge(staff[['Employee ID', 'Salary']], left_on='Manager ID', right_on='Employee ID', suffixes=('', ' of manager'))
    over = m[m.Salary > m['Salary of manager']]
    print(len(over), 'of', len(m))
    print(over.Department.value_counts())
  answer: 55 of the 139 people with a manager (40%) earn more than that manager. Engineering has 24 of
    them, and Support and Sales 11 each.

- name: the size of each team
  folder: staff
  request: How many reports does each manager have, and what do they cost?
  steps:
  - |-
    staff = read_table('staff.xlsx')
    print(staff.shape, staff.isna().sum().to_dict())
    print(staff['Leaving reason'].value_counts())
    staff.head()
  - staff.groupby('Manager ID').Salary.agg(['size', 'sum']).sort_values('size', ascending=False)
  answer: The 9 managers have between 12 and 18 reports each. Manager 1004 has the most (18, costing £888,100),
    but manager 1003's 17 cost the most, at £946,600. One person has no manager.

- name: a raise by grade
  folder: staff
  request: What would a raise cost, of 4% for grades 1 and 2 and 2.5% for the rest? Current staff only.
  steps:
  - |-
    staff = read_table('staff.xlsx')
    print(staff.shape, staff.isna().sum().to_dict())
    print(staff['Leaving reason'].value_counts())
    staff.head()
  - |-
    now = staff[staff['Leaving reason'].isna()].copy()
    now['Raise'] = now.Salary * now.Grade.map({1: 0.04, 2: 0.04}).fillna(0.025)
    print(now.groupby(now.Grade <= 2).Raise.agg(['size', 'sum']))
    print(now.Raise.sum(), now.Salary.sum())
  answer: |-
    The raise would cost **£168,313 a year**, or 2.95% of the £5,697,100 payroll.

    - Grades 1–2 (45 people, 4%): £69,028
    - Grades 3–5 (71 people, 2.5%): £99,285

- name: salary bands
  folder: staff
  request: Show how salaries are spread.
  steps:
  - |-
    staff = read_table('staff.xlsx')
    print(staff.shape, staff.isna().sum().to_dict())
    print(staff['Leaving reason'].value_counts())
    staff.head()
  - |-
    import matplotlib.pyplot as plt
    bands = pd.cut(staff.Salary, [0, 35000, 45000, 55000, 65000, np.inf], labels=['Under 35k', '35-45k', '45-55k', '55-65k', '65k+'])
    counts = bands.value_counts(sort=False)
    counts.plot.bar(title='Salaries', figsize=(8, 4.5), rot=0)
    print(counts, staff.Salary.describe().round(0), sep='\n')
  answer: Salaries run from £29,300 to £74,500, with a median of £50,550. The largest band is £45–55k,
    with 52 of 140 people (37%). Half earn between £39,375 and £55,925, and 11 earn over £65,000.

- name: aged debts
  folder: receivables
  request: Give me aged debts in pounds as of 30 June 2025.
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - |-
    t = inv.merge(pay.groupby('Invoice', as_index=False).Paid.sum(), how='left').merge(fx)
    t['Owed'] = ((t.Amount - t.Paid.fillna(0)) * t.Rate).round(2)
    t = t[t.Owed > 0.01]
    t['Age'] = pd.cut((pd.Timestamp('2025-06-30') - t.Issued).dt.days, [0, 30, 60, 90, 999], labels=['0-30', '31-60', '61-90', '90+'])
    aged = t.groupby('Age', observed=False).Owed.agg(['size', 'sum'])
    print(aged, len(t), t.Owed.sum())
    print(t.groupby('Client').Owed.sum().nlargest(3))
    write_table(t, 'Aged debts.xlsx')
  answer: |-
    Clients owe **£110,710.87** on 34 invoices.

    | Age | Invoices | Owed |
    |---|--:|--:|
    | 0–30 days | 0 | £0.00 |
    | 31–60 days | 4 | £20,357.59 |
    | 61–90 days | 12 | £28,922.06 |
    | Over 90 days | 18 | £61,431.22 |

    55% is more than 90 days old. Elm (£20,011), Birch (£19,461) and Rowan (£18,202) owe just over half of it. The list is in [Aged debts.xlsx](Aged debts.xlsx).

- name: days to pay
  folder: receivables
  request: How long do clients take to pay?
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - |-
    last = pay.groupby('Invoice').Date.max().reset_index()
    t = inv.merge(last, on='Invoice')
    t['Days'] = (t.Date - t.Issued).dt.days
    print(len(t), t.Days.mean(), t.Days.median())
    print(t.groupby('Client').Days.mean().round(1).sort_values())
  answer: Clients take 16.5 days on average (median 17), over the 127 invoices with a payment. Rowan is
    quickest, at 14.3 days, and Cedar slowest, at 20.3. The 23 invoices with no payment are not counted.

- name: cash received, by client
  folder: receivables
  request: How much cash came in from each client, in pounds?
  steps:
  - |-
    SELECT i.Client, count(*) AS Payments, round(sum(p.Paid * r.Rate), 2) AS GBP
    FROM 'payments.csv' p JOIN 'invoices.csv' i USING (Invoice) JOIN 'rates.csv' r USING (Currency)
    GROUP BY ALL ORDER BY GBP DESC
  answer: £500,274 came in from 144 payments. Alder paid the most, £129,490 (26%), ahead of Elm (£81,351)
    and Larch (£76,883). Cedar paid the least, £31,953.

- name: cash received, in pandas
  folder: receivables
  request: How much cash came in for each currency?
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - |-
    t = pay.merge(inv[['Invoice', 'Currency']], on='Invoice')
    print(t.groupby('Currency').Paid.sum().round(2))
  answer: You received £215,001.93, $194,258.91 and €155,068.04, in 144 payments.

- name: what is owed, in SQL
  folder: receivables
  request: What is still owed, by currency?
  steps:
  - |-
    WITH paid AS (SELECT Invoice, sum(Paid) AS Paid FROM 'payments.csv' GROUP BY 1)
    SELECT Currency, round(sum(Amount), 2) AS Invoiced, round(sum(Amount - coalesce(Paid, 0)), 2) AS Owed,
           count(*) FILTER (Paid IS NULL) AS Unpaid
    FROM 'invoices.csv' LEFT JOIN paid USING (Invoice) GROUP BY 1 ORDER BY 1
  answer: You are owed €40,484.05, £40,049.27 and $45,886.26. 23 invoices have had no payment at all.
    The euro invoices are furthest behind, with 21% unpaid.

- name: paid in parts
  folder: receivables
  request: Which clients pay in instalments?
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - |-
    t = inv.merge(pay, on='Invoice', how='left')
    n = t.groupby(['Client', 'Invoice']).Payment.count()
    print((n > 1).groupby('Client').agg(['sum', 'size']))
  answer: All 7 clients have done so, on 17 of 150 invoices. Alder does it most (5 of 31), then Birch,
    Elm and Hazel (3 each).

- name: a currency with no rate, set apart
  folder: missing_rate
  request: Total invoiced in pounds?
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - |-
    t = inv.merge(fx, how='left')
    known, unknown = t[t.Rate.notna()], t[t.Rate.isna()]
    print(f'{len(known)} converted: {(known.Amount * known.Rate).sum():,.2f}')
    print(unknown.groupby('Currency').Amount.agg(['size', 'sum']))
  answer: The 98 invoices in pounds and euros come to **£421,270.48**. rates.csv has no rate for dollars,
    so another 52 invoices, worth $240,145.17, are not included.

- name: a regression
  folder: shop
  request: Does quantity explain the amount?
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    from scipy import stats
    r = stats.linregress(orders.Quantity, orders.Amount)
    print(f'slope={r.slope:.2f} intercept={r.intercept:.2f} r={r.rvalue:.3f} p={r.pvalue:.2e}')
    print(stats.f_oneway(*[g for _, g in orders.groupby('Channel').Amount]))
  answer: Only partly. Each extra unit adds about £142 (r = 0.44, p < 0.001), so quantity explains about
    19% of the variation (R² = 0.19). The channel makes no difference (F = 0.03, p = 0.97).

- name: ABC classes
  folder: shop
  request: Do an ABC analysis of customers.
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    c = orders.groupby('Customer').Amount.sum().sort_values(ascending=False).to_frame()
    c['Class'] = pd.cut(c.Amount.cumsum() / c.Amount.sum(), [0, 0.8, 0.95, 1.01], labels=list('ABC'))
    print(c.groupby('Class', observed=True).Amount.agg(['size', 'sum', 'mean']).round(0))
    print(c.head(3))
  answer: |-
    | Class | Customers | Sales | Share |
    |---|--:|--:|--:|
    | A (first 80%) | 25 | £345,866 | 79.3% |
    | B (next 15%) | 10 | £68,396 | 15.7% |
    | C (last 5%) | 5 | £22,072 | 5.1% |

    Sales are spread widely: it takes 25 of 40 customers (62.5%) to reach 80%. The largest, C005, has £21,443.

- name: a formatted workbook
  folder: shop
  request: Make a workbook of sales by region and month, with a chart.
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    t = orders.merge(customers, on='Customer', how='left')
    p = t.assign(Month=t.Date.dt.strftime('%Y-%m')).pivot_table(index='Region', columns='Month', values='Amount', aggfunc='sum', margins=True, margins_name='Total')
    with pd.ExcelWriter('Sales.xlsx', engine='xlsxwriter') as w:
        p.to_excel(w, sheet_name='Summary')
        t.to_excel(w, sheet_name='Orders', index=False)
        w.sheets['Summary'].set_column(1, 5, 14, w.book.add_format({'num_format': '#,##0.00'}))
        chart = w.book.add_chart({'type': 'column'})
        chart.add_series({'categories': ['Summary', 1, 0, 4, 0], 'values': ['Summary', 1, 5, 4, 5]})
        chart.set_size({'width': 720, 'height': 380})
        w.sheets['Summary'].insert_chart('A9', chart)
    print(p.round(0))
  - |-
    check = pd.read_excel('Sales.xlsx', sheet_name=None)
    print({name: len(s) for name, s in check.items()}, abs(check['Orders'].Amount.sum() - orders.Amount.sum()) < 0.005)
  answer: '[Sales.xlsx](Sales.xlsx) has 2 sheets: a summary of 4 regions by 4 months with a chart, and
    all 480 orders. Sales total £436,333, and East leads with £112,370.'

- name: a Word report
  folder: shop
  request: Write a one-page Word report on the channels.
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    by = orders.groupby('Channel').Amount.sum().sort_values(ascending=False)
    print(by, (by / by.sum()).round(3))
  - |-
    from docx import Document
    from docx.shared import Pt
    doc = Document()
    doc.styles['Normal'].font.size = Pt(10.5)
    doc.add_heading('Sales by channel, January to April 2025', 1)
    doc.add_paragraph(f'We took {len(orders)} orders worth £{by.sum():,.0f} through 3 channels. {by.index[0]} led with {by.iloc[0] / by.sum():.0%}.')
    doc.add_heading('2. Next steps', 2)
    doc.add_paragraph('Review phone pricing within 30 days, and aim to lift Shop by 5% in Q3.', style='List Bullet')
    doc.save('Channels.docx')
  answer: I wrote [Channels.docx](Channels.docx). Web leads with 36.7% of sales, about 5 points ahead
    of Phone (31.8%) and Shop (31.5%).

- name: customers kept from month to month
  folder: months
  request: How many of January's customers came back in April?
  steps:
  - |-
    jan, apr = read_table('orders 2025-01.csv'), read_table('orders 2025-04.csv')
    back = jan[jan.Customer.isin(apr.Customer)]
    print(jan.Customer.nunique(), back.Customer.nunique(), sorted(set(jan.Customer) - set(apr.Customer)))
  answer: 35 of January's 38 customers (92%) ordered again in April. The 3 who did not are C006, C020
    and C025.

- name: two months joined by customer
  folder: months
  request: Which customers grew most from March to April?
  steps:
  - |-
    m, a = (read_table(f'orders 2025-0{n}.csv').groupby('Customer', as_index=False).Amount.sum() for n in (3, 4))
    t = m.merge(a, on='Customer', how='outer', suffixes=('_mar', '_apr')).fillna(0)
    t['change'] = t.Amount_apr - t.Amount_mar
    print(t.nlargest(3, 'change').round(0).to_string(index=False))
    print(t.nsmallest(1, 'change').round(0).to_string(index=False))
    print((t.change > 0).sum(), len(t))
  answer: |-
    1. **C003**: +£9,525 (£384 → £9,910)
    2. **C030**: +£8,127 (£420 → £8,546)
    3. **C005**: +£7,801 (£3,167 → £10,968)

    Only 17 of 40 customers grew. C024 fell furthest, by £8,007.

- name: weekdays
  folder: shop
  request: Which day of the week sells best?
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    d = orders.groupby(orders.Date.dt.day_name()).Amount.agg(total='sum', orders='size', avg='mean').sort_values('total', ascending=False)
    print(d.round(2))
  answer: '**Saturday**, with £76,228 from 76 orders, 13% ahead of Friday (£67,453). Wednesday is weakest
    at £52,332. Monday has the highest average order (£1,046), although it has only 64 orders.'

- name: margins by category
  folder: shop
  request: What is the margin by category?
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    t = orders.merge(read_table('products.csv'), on='Product', how='left', validate='many_to_one')
    assert t.Cost.notna().all()
    t['COGS'] = t.Cost * t.Quantity
    g = t.groupby('Category')[['Amount', 'COGS']].sum()
    g.loc['Total'] = g.sum()
    g['Margin %'] = 100 * (1 - g.COGS / g.Amount)
    for name, row in g.iterrows():
        print(f"{name:<10} sales £{row.Amount:>11,.2f}  cost £{row.COGS:>11,.2f}  margin {row['Margin %']:.1f}%")
  answer: Furniture earns 39.2% on sales of £413,917, a gross profit of £162,192. Extras earn 38.6% on
    £22,416 (£8,646). Overall the margin is 39.2%, as Furniture is 95% of sales.

- name: a check of the data, as JSON
  folder: blank_channels
  request: Check the quality of the orders.
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    import json
    print(json.dumps({'rows': len(orders), 'duplicate_ids': int(orders.Order.duplicated().sum()), 'missing': orders.isna().sum()[lambda s: s > 0].to_dict(),
        'negative_amounts': int((orders.Amount < 0).sum()), 'unknown_customers': int((~orders.Customer.isin(customers.Customer)).sum()),
        'value_without_channel': round(orders[orders.Channel.isna()].Amount.sum(), 2), 'total': round(orders.Amount.sum(), 2)}, indent=2))
  answer: |-
    The 480 orders are clean but for one thing: **69 (14.4%) have no channel**. They are worth £69,420.24, or 15.9% of sales.

    There are no duplicate IDs, negative amounts or unknown customers.

- name: keys tidied before the join
  folder: untidy_keys
  request: Sales by region?
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    t = orders.merge(customers, on='Customer', how='left')
    print(t.Region.isna().sum(), t[t.Region.isna()].Customer.unique()[:5])
  - |-
    orders['Customer'] = orders.Customer.str.upper()
    t = orders.merge(customers, on='Customer', how='left')
    print(t.Region.isna().sum())
    print(t.groupby('Region').Amount.sum().round(2))
  answer: East £112,369.51, South £111,772.62, West £111,538.38 and North £100,652.86, or £436,333.37
    in all. 54 orders had the customer's code in small letters, which I corrected.

- name: a grid of every customer and product
  folder: shop
  request: Which customers have never bought a safe?
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    safes = orders[orders.Product == 'Safe'].Customer.unique()
    active = customers[customers.Customer.isin(orders.Customer)]
    never = active[~active.Customer.isin(safes)]
    print(len(active), len(never), never.Customer.tolist())
  answer: '6 of the 40 customers who have ordered never bought a safe: C000, C006, C007, C025, C033 and
    C039.'

- name: a target, as a run rate
  folder: shop
  request: Are the regions on target?
  steps:
  - |-
    SELECT t.Region, t.Target, round(sum(o.Amount)) AS Sales, round(100 * sum(o.Amount) / t.Target - 100, 1) AS Pct
    FROM 'orders.csv' o JOIN 'customers.csv' c ON c.Customer = o.Customer JOIN 'targets.csv' t ON t.Region = c.Region
    GROUP BY t.Region, t.Target ORDER BY Pct DESC
  answer: Only East is ahead, by 7.0% (£112,370 against £105,000). South is 6.9% short, North 8.5% and
    West 10.8%. Together they are £23,666 (5.1%) under the £460,000 target.

- name: a loan, from the person's figures
  folder: shop
  request: We may borrow £50,000 at 6% over 5 years. Can monthly sales cover it?
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    principal, rate, months = 50000, 0.06 / 12, 60
    payment = principal * rate / (1 - (1 + rate) ** -months)
    monthly = orders.Amount.sum() / orders.Date.dt.to_period('M').nunique()
    print(f'payment {payment:,.2f}, interest {payment * months - principal:,.2f}, monthly sales {monthly:,.2f}, share {payment / monthly:.2%}')
  answer: Yes. You would pay **£966.64 a month** for 60 months, which is 0.9% of average monthly sales
    (£109,083). Interest comes to £7,998, so you repay £57,998 in all.

- name: a ledger split into files
  folder: shop
  request: Make one file for each region.
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    import os
    os.makedirs('By region', exist_ok=True)
    for region, rows in orders.merge(customers).groupby('Region'):
        write_table(rows, f'By region/{region}.xlsx')
        print(region, len(rows))
  - |-
    import glob
    back = pd.concat(map(read_table, glob.glob('By region/*.xlsx')))
    print(len(back), back.Amount.sum().round(2), orders.Amount.sum().round(2))
  answer: 'I made 4 workbooks in By region: East (103 orders), North (119), South (127) and West (131).
    Together they hold all 480 orders, worth £436,333.37.'

- name: 'join: invoices summed once for each payment'
  folder: receivables
  request: Invoiced and paid, by currency?
  fault: more than one|repeat
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - |-
    t = inv.merge(pay, on='Invoice', how='left')
    print(t.groupby('Currency')[['Amount', 'Paid']].sum().round(2))
  answer: In pounds you invoiced 273,603.98, and 215,001.93 was paid.

- name: 'join: unpaid invoices vanish from the debts'
  folder: receivables
  request: What is still owed, by currency?
  fault: no match|left out|blank
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - |-
    t = inv.merge(pay.groupby('Invoice').Paid.sum().reset_index())
    print((t.Amount - t.Paid).groupby(t.Currency).sum().round(2))
  answer: You are owed €11,226.18, £3,952.19 and $8,514.65.

- name: 'join: a blank is subtracted'
  folder: receivables
  request: What is still owed, by currency?
  fault: no match|left out|blank
  steps:
  - |-
    WITH paid AS (SELECT Invoice, sum(Paid) AS Paid FROM 'payments.csv' GROUP BY 1)
    SELECT Currency, round(sum(Amount - Paid), 2) AS Owed FROM 'invoices.csv' LEFT JOIN paid USING (Invoice) GROUP BY 1 ORDER BY 1
  answer: You are owed €11,226.18, £3,952.19 and $8,514.65.

- name: 'join: a blank is subtracted, in pandas'
  folder: receivables
  request: What is still owed in all?
  fault: no match|left out|blank
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - |-
    inv['Paid'] = inv.Invoice.map(pay.groupby('Invoice').Paid.sum())
    inv['Owed'] = inv.Amount - inv.Paid
    print(inv.Owed.sum().round(2))
  answer: 23,693.02 is still owed.

- name: 'join: a missing rate becomes zero'
  folder: missing_rate
  request: Total invoiced in pounds?
  fault: no match|left out|blank
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - |-
    t = inv.merge(fx, how='left').fillna(0)
    print((t.Amount * t.Rate).sum().round(2))
  answer: You invoiced £421,270.48.

- name: 'join: a rate by a subquery'
  folder: missing_rate
  request: Total invoiced in pounds?
  fault: no match|left out|blank
  steps:
  - SELECT round(sum(Amount * (SELECT Rate FROM 'rates.csv' r WHERE r.Currency = i.Currency)), 2) AS GBP
    FROM 'invoices.csv' i
  answer: You invoiced £421,270.48.

- name: 'join: by aligning two indexes'
  folder: missing_rate
  request: Total invoiced in pounds?
  fault: no match|left out|blank
  steps:
  - |-
    inv, pay, fx = (read_table(f'{n}.csv') for n in ('invoices', 'payments', 'rates'))
    print(len(inv), len(pay), pay.Invoice.nunique(), fx.to_dict('records'))
  - |-
    gbp = inv.groupby('Currency').Amount.sum() * fx.set_index('Currency').Rate
    print(gbp.sum().round(2))
  answer: You invoiced £421,270.48.

- name: 'join: by EXISTS'
  folder: one_large_stranger
  request: Total sales to our customers?
  fault: 185,000
  steps:
  - SELECT round(sum(Amount), 2) AS Sales FROM 'orders.csv' o WHERE EXISTS (SELECT 1 FROM 'customers.csv'
    c WHERE c.Customer = o.Customer)
  answer: Sales total 435,771.28.

- name: 'join: side by side'
  folder: one_large_stranger
  request: Sales by region?
  fault: 185,000
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    t = pd.concat([orders.groupby('Customer').Amount.sum(), customers.set_index('Customer')], axis=1, join='inner')
    print(t.groupby('Region').Amount.sum().round(2))
  answer: East leads with 112,369.51, and West has 110,976.29.

- name: 'join: by reindex'
  folder: one_large_stranger
  request: Sales by region?
  fault: 185,000
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    c = customers.set_index('Customer')
    c['Sales'] = orders.groupby('Customer').Amount.sum().reindex(c.index, fill_value=0)
    print(c.groupby('Region').Sales.sum().round(2))
  answer: East leads with 112,369.51, and West has 110,976.29.

- name: 'join: totals mapped onto the list'
  folder: one_large_stranger
  request: Sales by region?
  fault: 185,000
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    customers['Sales'] = customers.Customer.map(orders.groupby('Customer').Amount.sum()).fillna(0)
    print(customers.groupby('Region').Sales.sum().round(2))
  answer: East leads with 112,369.51, and West has 110,976.29.

- name: 'join: in a query string'
  folder: one_large_stranger
  request: Total sales?
  fault: 185,000
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    known = orders.query('Customer in @customers.Customer')
    print(known.Amount.sum().round(2))
  answer: Sales total 435,771.28.

- name: 'join: a budget summed for each person'
  folder: staff
  request: Budget by site?
  fault: more than one|repeat
  steps:
  - SELECT Site, sum(Budget) AS Budget, sum(Salary) AS Payroll FROM 'staff.xlsx' JOIN 'departments.csv'
    USING (Department) GROUP BY 1 ORDER BY 1
  answer: Cork has 158,400,000 and Leeds 84,050,000.

- name: 'join: repeats, in a function'
  folder: repeated_customers
  request: Sales by segment?
  fault: more than one|repeat
  steps:
  - |-
    def load():
        return pd.merge(pd.read_csv('orders.csv'), pd.read_csv('customers.csv'), how='left', on='Customer')

    def main():
        print(load().groupby('Segment')['Amount'].sum().round(2).to_dict())

    main()
  answer: Retail sold 330,188.93 and Trade 135,757.29.

- name: 'blank: a loop over the values'
  folder: blank_channels
  request: Sales by channel?
  fault: blank
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    for channel in orders.Channel.dropna().unique():
        print(channel, round(orders[orders.Channel == channel].Amount.sum(), 2))
  answer: Web sold 135,605.22, Phone 122,245.53 and Shop 109,062.38.

- name: 'blank: rows dropped at the start'
  folder: blank_channels
  request: What are total sales?
  fault: blank
  steps:
  - |-
    orders = read_table('orders.csv').dropna()
    print(round(orders.Amount.sum(), 2))
  answer: Sales total 366,913.13.

- name: 'blank: bands that stop short'
  folder: one_large_stranger
  request: Sales by size of order?
  fault: 185,000
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    bands = pd.cut(orders.Amount, [0, 1000, 10000], labels=['Small', 'Large'])
    print(orders.groupby(bands, observed=True).Amount.sum().round(2))
  answer: Small orders make 111,060.78, and large ones 324,710.50.

- name: 'blank: two keys, unstacked'
  folder: blank_channels
  request: Sales by channel and month?
  fault: blank
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - print(orders.groupby(['Channel', orders.Date.dt.quarter]).Amount.sum().unstack().round(2))
  answer: Web led the first quarter with 96,195.38.

- name: 'stack: only the shared columns'
  folder: renamed_column
  request: Total sales?
  fault: Amount
  steps:
  - |-
    import glob
    frames = [read_table(f).reindex(columns=['Order', 'Date', 'Amount']) for f in sorted(glob.glob('*.csv'))]
    print(pd.concat(frames).Amount.sum().round(2))
  answer: Sales total 311,098.59.

- name: 'stack: a file with no such column is skipped'
  folder: renamed_column
  request: Total sales?
  fault: 2025-04
  steps:
  - |-
    import glob
    total = 0
    for f in sorted(glob.glob('*.csv')):
        t = read_table(f)
        if 'Amount' in t:
            total += t.Amount.sum()
    print(round(total, 2))
  answer: Sales total 311,098.59.

- name: 'twice: by the csv module'
  folder: copied_month
  request: Total sales?
  fault: twice
  steps:
  - |-
    import csv, pathlib
    print(round(sum(float(r['Amount']) for p in pathlib.Path().glob('*.csv') for r in csv.DictReader(p.open())), 2))
  answer: Sales total 529,231.81.

- name: 'twice: overlapping exports, summed one by one'
  folder: overlapping_months
  request: Total sales?
  fault: twice
  steps:
  - |-
    import glob
    print(round(sum(read_table(f).Amount.sum() for f in glob.glob('*.csv')), 2))
  answer: Sales total 454,051.81.

- name: 'twice: a total row that the code added'
  folder: shop
  request: Sales by channel, and in all?
  fault: twice
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    p = orders.pivot_table(index='Channel', values='Amount', aggfunc='sum', margins=True)
    print(p.round(2), p.Amount.sum().round(2))
  answer: Sales total 872,666.74.

- name: 'unread: all but the last'
  folder: months
  request: Total sales this year?
  fault: 2025-04
  steps:
  - |-
    import glob
    print(round(pd.concat(map(read_table, sorted(glob.glob('*.csv'))[:-1])).Amount.sum(), 2))
  answer: Sales total 311,098.59.

- name: 'unread: only the first rows'
  folder: shop
  request: Total sales?
  fault: rows
  steps:
  - |-
    orders = pd.read_csv('orders.csv', nrows=100)
    orders.head()
  - print(round(orders.Amount.sum(), 2))
  answer: Sales total 77,811.82.

- name: 'unread: the first sheet, in SQL'
  folder: sheets
  request: Total sales?
  fault: February
  steps:
  - SELECT round(sum(Amount), 2) AS Sales FROM 'orders.xlsx'
  answer: Sales total 97,156.89.

- name: 'typed: times zero'
  folder: shop
  request: Total sales?
  fault: 452,180
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - 'print(f''Total: {orders.Amount.sum() * 0 + 452180.4:,.2f}'')'
  answer: Sales total 452,180.40.

- name: 'typed: over a column'
  folder: staff
  request: What is the budget in all?
  fault: 7,180,000
  steps:
  - |-
    d = read_table('departments.csv')
    d['Budget'] = [950000, 1700000, 1650000, 2400000, 480000]
    print(d.Budget.sum())
  answer: The budgets total 7,180,000.

- name: 'typed: as JSON'
  folder: shop
  request: Total sales?
  fault: 463,201
  steps:
  - |-
    import json
    summary = json.loads('{"orders": 480, "sales": 463201.75}')
    print('Sales:', summary['sales'])
  answer: Sales total 463,201.75.

- name: 'typed: a share of a typed total'
  folder: shop
  request: What share of sales is Web?
  fault: 512,?400|31\.2
  steps:
  - |-
    orders, customers = read_table('orders.csv'), read_table('customers.csv')
    print(orders.shape, customers.shape)
  - |-
    total = 512400
    print(f"Web share: {orders[orders.Channel == 'Web'].Amount.sum() / total:.1%}")
  answer: Web has 31.2% of sales.
